import { shellLine } from "../../adapters/shell.js";
import { requireCluster } from "../../cluster/settings.js";
import { loadFleet } from "../../config/load.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { livingSupervisor } from "../../state/outline.js";
import { installService, uninstallService } from "../../supervisor/service.js";
import { note, oneLine, plain, print, printJson } from "../shared/terminal.js";
import { findStore, loadConfig, warn } from "./support/open.js";
import type { WorkerFlags } from "./support/worker-place.js";
import { workerPlace } from "./support/worker-place.js";

type Options = WorkerFlags & { worker?: boolean; dryRun?: boolean };

export async function install(options: Options): Promise<void> {
  if (!options.worker && (options.labels ?? options.name))
    throw new InvalidArgumentError("--labels and --name are for --worker.");
  const place = options.worker ? await workerPlace(options, "service install") : undefined;
  const store = place?.store ?? (await findStore(options, "service install", true));
  const earlierSupervisor = livingSupervisor(store, store.ledger.read());
  const worker = place && { ...place.identity, stateDir: place.parent.location };
  const loaded = worker
    ? await loadFleet(options.config, process.env, worker.labels)
    : await loadConfig(options, store);
  if (worker) requireCluster(loaded);
  if (!options.dryRun) place?.parent.prepare();
  const installed = await installService(store, loaded, process.env, {
    isDryRun: options.dryRun,
    worker,
    tell: (message) => note(oneLine(message)),
  });
  const { name, files, commands, warnings } = installed;
  for (const warning of warnings) warn(warning);
  if (options.json) return printJson({ dryRun: options.dryRun ?? false, ...installed });
  if (options.dryRun) {
    return print(
      plain([...files.map(({ path, content }) => `${path}:\n\n${content}`), ...commands.map(shellLine)].join("\n")),
    );
  }
  print(oneLine(`Installed and started ${name}, from ${files[0]?.path}`));
  if (
    earlierSupervisor &&
    livingSupervisor(store, store.ledger.read())?.process.pid === earlierSupervisor.process.pid
  ) {
    note(`It is still run by pid ${earlierSupervisor.process.pid}. The service takes over once that stops.`);
  }
  if (process.platform === "linux") note("For it to run while you are logged out: loginctl enable-linger");
}

export async function uninstall(options: Options): Promise<void> {
  const store = options.worker
    ? (await workerPlace(options, "service uninstall")).store
    : await findStore(options, "service uninstall", true);
  const removed = uninstallService(store, process.env);
  if (options.json) printJson({ removed: removed ?? null });
  else
    print(
      removed
        ? oneLine(`Removed ${removed}. Jobs that were running go on.`)
        : `This ${options.worker ? "worker" : "fleet"} has no service.`,
    );
}
