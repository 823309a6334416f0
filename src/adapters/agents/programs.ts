import type { Runtime } from "../../events/runtime.js";
import { invokeClaude } from "./claude-invocation.js";
import { claudeOutputs } from "./claude-output.js";
import { ClaudeVerdict } from "./claude-verdict.js";
import type { AgentProgram } from "./program.js";

const claude: AgentProgram = {
  invoke: invokeClaude,
  defaultPrompt: "Execute your configured task",
  protocol: { outputsOf: claudeOutputs, verdict: (session, disk) => new ClaudeVerdict(session, disk) },
};

export const PROGRAMS: Record<Runtime, AgentProgram> = {
  sdk: claude,
  cli: claude,
  command: {
    invoke: ({ agent, from }) =>
      from ? { obstacle: "a command agent has no chat session to go on from" } : { argv: agent.command ?? [] },
  },
};
