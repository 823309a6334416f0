import type { ResolvedAgent } from "../../config/types.js";

/** An agent's config in Claude Code's terms, with herdctl's defaults. An empty tool list counts as unset. */
export function claudeSettings(agent: ResolvedAgent) {
  const unlessEmpty = (list?: string[]) => (list?.length ? list : undefined);
  const sdkSources = agent.working_directory ? ["project" as const] : [];
  return {
    permissionMode: agent.permission_mode ?? "acceptEdits",
    model: agent.model,
    maxTurns: agent.max_turns ?? agent.session?.max_turns,
    systemPrompt: agent.system_prompt,
    tools: unlessEmpty(agent.tools),
    allowedTools: unlessEmpty(agent.allowed_tools),
    disallowedTools: unlessEmpty(agent.denied_tools),
    settingSources: agent.setting_sources ?? (agent.runtime === "sdk" ? sdkSources : undefined),
    plugins: agent.plugins,
  };
}

/** The content of the file for `--mcp-config`. Undefined if the agent has no servers. */
export function mcpConfig({ mcp_servers = {} }: ResolvedAgent): string | undefined {
  const servers = Object.entries(mcp_servers).map(([name, server]) => [
    name,
    { type: server.url ? "http" : "stdio", ...server },
  ]);
  return servers.length > 0 ? JSON.stringify({ mcpServers: Object.fromEntries(servers) }) : undefined;
}
