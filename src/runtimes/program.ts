import type { Host } from "../adapters/host.js";
import type { Json } from "../adapters/json-lines.js";
import type { RunFolder } from "../adapters/processes/run-folder.js";
import type { ResolvedAgent } from "../config/types.js";
import type { JobOutcome, JobSession } from "../events/job.js";
import type { Disk } from "../store/disk.js";
import type { ChatSession, ChatSessionOptions } from "./chat-types.js";
import type { ContainerNeeds } from "./containers/needs.js";

export type OutputType = "stdout" | "stderr" | "assistant" | "tool" | "system";

export interface Output {
  type: OutputType;
  /** Ends in a newline, unless it is a piece of a very long line or the program's output did not end in one. */
  text: string;
  isError?: boolean;
  /** Present only if the program gave a time. */
  at?: string;
}

/** Absolute paths: those hidden from the program's tools, and the one file outside its workspace that they may write. */
export interface FileAccess {
  hidden: string[];
  /** The fleet's `.env`, if it has one. */
  dotenvFile?: string;
  metadataFile?: string;
}

export interface InvocationRequest extends FileAccess {
  agent: ResolvedAgent;
  cwd: string;
  env: NodeJS.ProcessEnv;
  folder: RunFolder;
  disk: Disk;
  /** The host folder for the container's transcripts. Set if and only if the job runs in a container. */
  containerTranscripts?: string;
  /** The folder on this machine that has `metadataFile`, which a container sees at another path. */
  metadataFolder?: string;
  /** The most that the job may spend. */
  capUsd?: number;
  /** The chat session to resume or fork. */
  from?: { sessionId: string; fork: boolean };
}

/** Prompts and credentials go in private files, since anyone on the machine can read a command line. */
export function inputFile(
  { disk, folder }: Pick<InvocationRequest, "disk" | "folder">,
  name: string,
  content?: string,
): string | undefined {
  if (content === undefined) return undefined;
  disk.writeFile(folder.input(name), content);
  return folder.input(name);
}

/** How to run the program, or why it cannot be run. The prompt goes on its stdin. */
export type Invocation = { argv: string[]; session?: JobSession } | { obstacle: string };

export type ProgramOutcome = Omit<JobOutcome, "endedAt" | "exitCode" | "termination">;

/** Reads one run's records in order, and then says how it went. */
export interface Verdict {
  read(record: Json): void;
  /** With no exit code, the program was killed or lost. */
  finish(exitCode: number | undefined): ProgramOutcome;
  readonly finalOutput: string;
}

/** How to read a program that prints one JSON record a line. */
export interface Protocol {
  outputsOf(record: Json): Output[];
  verdict(session: JobSession | undefined, disk: Disk): Verdict;
}

export interface ChatRequest extends ChatSessionOptions, FileAccess {
  agent: ResolvedAgent;
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The id of the session to resume, or the id to give a new one. */
  sessionId: string;
  /** For private files. It is needed only until the chat is open. */
  folder: RunFolder;
  onClosed(): Promise<void>;
}

export const DEFAULT_PROMPT = "Execute your configured task";

/** How one runtime is run. A runtime leaves out the members that it has no use for. */
export interface AgentProgram {
  invoke(request: InvocationRequest): Invocation | Promise<Invocation>;
  /** For `doctor`: why the program cannot be found on this machine, and how to fix that. Runs nothing. */
  checkInstalled(agent: ResolvedAgent, env: NodeJS.ProcessEnv): { fault: string; fix: string } | undefined;
  /** Absent if the output is plain text. */
  protocol?: Protocol;
  /** The prompt of a job that was given none. */
  defaultPrompt?: string;
  /**
   * The names of the variables that it needs to reach its model. They are never withheld from it, so they must not
   * include a hook's token such as `CLAUDE_SLACK_TOKEN`.
   */
  loginVariables?(env: NodeJS.ProcessEnv): Promise<string[]>;
  /** The path of a chat session's transcript, if it exists. */
  findTranscript?(
    sessionId: string,
    place: Pick<InvocationRequest, "cwd" | "env" | "disk" | "containerTranscripts">,
  ): string | undefined;
  /** Opens a live chat session, which is not a job. */
  openChat?(host: Host, request: ChatRequest): Promise<ChatSession>;
  container?: ContainerNeeds;
  /** What to tell someone who ran this agent on herdctl, if it now behaves differently. */
  changeFromHerdctl?(agent: ResolvedAgent, env: NodeJS.ProcessEnv): string | undefined;
}
