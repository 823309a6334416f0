import { tmpdir } from "node:os";
import { join } from "node:path";
import type { HookSettings } from "../../config/hook-schema.js";
import { bestEffort } from "../../store/cache-file.js";
import type { HookStepSettings } from "./hooks.js";
import { payloadIfWanted, planHooks } from "./hooks.js";
import type { StepKind } from "./step-kind.js";

const DEFAULT_TIMEOUT_MS = 30_000;

/** The user's command, in the job's workspace, with the payload on stdin. */
export const shellHook: StepKind<HookStepSettings<Extract<HookSettings, { type: "shell" }>>> = {
  plan: planHooks,
  owns: ({ isShell }) => isShell === true,

  async prepare(context) {
    const { store, job, settings, file } = context;
    const { disk } = store.host;
    const payload = await payloadIfWanted(context);
    if ("status" in payload) return payload;
    return {
      timeoutMs: settings.hook.timeout ?? DEFAULT_TIMEOUT_MS,
      setUp(folder, runId) {
        // The command has had its variables filled in, and anyone on the machine can read a command line.
        // The shell has the file open by the time it removes it, so it is gone even if no watcher sees the hook end.
        disk.writeFile(folder.input("script"), `command -p rm -f -- "$0"; ${settings.hook.command}`);
        // If the workspace is gone, the command must not run in some other folder that has files.
        const cwd = bestEffort(() => disk.stat(job.start.cwd))?.isDirectory ? job.start.cwd : emptyFolder(runId);
        disk.makeDirectory(cwd);
        return {
          argv: ["/bin/sh", folder.input("script")],
          cwd,
          env: { ...file.shell?.env, PWD: cwd, HERDBOOK_EVENT: payload.event },
          files: { folder, stdin: JSON.stringify(payload), relayOutput: true },
        };
      },
    };
  },

  cleanUp: ({ host }, runId) => host.disk.remove(emptyFolder(runId)),
};

function emptyFolder(runId: string): string {
  return join(tmpdir(), `herdbook-${runId}`);
}
