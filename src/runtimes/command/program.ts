import { programFault } from "../../adapters/processes/find-program.js";
import { shellLine } from "../../adapters/shell.js";
import type { AgentProgram } from "../program.js";

/** Any program. Its output is plain text, and its exit code is its outcome. */
export const command: AgentProgram = {
  invoke({ agent, from, cwd, env, containerTranscripts }) {
    if (from) return { obstacle: "a command agent has no chat session to go on from" };
    const argv = agent.command ?? [];
    // The message leaves out the program's name, which may contain a variable's value.
    const isMissing = !containerTranscripts && programFault(argv[0] ?? "", cwd, env.PATH);
    return isMissing
      ? { obstacle: "the first word of its `command` is not on PATH, or is not an executable file" }
      : { argv };
  },

  checkInstalled({ command: [program = ""] = [], working_directory: cwd = "." }, env) {
    const fault = programFault(program, cwd, env.PATH);
    if (!fault) return undefined;
    const isPath = program.includes("/");
    return {
      fault,
      fix: isPath ? shellLine(["chmod", "+x", program]) : `Install ${program}, or add its folder to PATH`,
    };
  },
};
