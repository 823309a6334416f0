import { resumeByHand, resumeCommand, sessionToResume } from "../../sessions/by-hand.js";
import { note, plain, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { withFleet } from "./support/with-fleet.js";

/** With `--json` it only says what it would run. */
export function resume(options: FleetOptions & { agent?: string }, target?: string): Promise<number> {
  return withFleet(options, "sessions resume", async (fleet) => {
    const picked = sessionToResume(fleet, options.agent, target);
    const { workingDirectory } = picked.session;
    // It throws for a session that cannot be resumed, before anything is recorded.
    const command = resumeCommand(fleet, picked);
    if (options.json) {
      printJson({ command, workingDirectory });
      return 0;
    }
    return resumeByHand(fleet, picked, () => {
      note(plain(`Resuming in ${workingDirectory}, with the settings of ${picked.agent.qualifiedName}`));
      // Ctrl-C is for Claude Code, which shares the terminal.
      process.on("SIGINT", () => {});
    });
  });
}
