// The Agent SDK is optional, so the package's public types cannot name any of its own.

export interface SlashCommand {
  /** Without the slash. */
  name: string;
  description: string;
  argumentHint: string;
}

export interface McpToolCallResult {
  content: { type: string; text: string }[];
  isError?: boolean;
}

export interface InjectedMcpToolDef {
  name: string;
  description: string;
  /** The JSON Schema of an object. */
  inputSchema: Record<string, unknown>;
  handler(input: Record<string, unknown>): Promise<McpToolCallResult>;
}

/** An MCP server whose tools run in this process. */
export interface InjectedMcpServerDef {
  name: string;
  version?: string;
  tools: InjectedMcpToolDef[];
}

export interface ChatSessionOptions {
  /** The first message. */
  prompt?: string;
  /** The id of a session to continue. */
  resume?: string | null;
  workingDirectory?: string;
  injectedMcpServers?: Record<string, InjectedMcpServerDef>;
  systemPromptAppend?: string;
  includePartialMessages?: boolean;
}

/** One of the Agent SDK's messages. */
export interface SDKMessage {
  type: string;
  [field: string]: unknown;
}

export interface ChatSession {
  /** Every turn's messages, each turn ending in a `result`. Leaving a loop over it closes the session. */
  readonly messages: AsyncIterable<SDKMessage>;
  send(text: string): Promise<void>;
  interrupt(): Promise<void>;
  listCommands(): Promise<SlashCommand[]>;
  setModel(model?: string): Promise<void>;
  stopTask(taskId: string): Promise<void>;
  /** Resolves once `claude` and all that it started have exited. */
  close(): Promise<void>;
}
