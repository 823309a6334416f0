import { shellLine } from "../../adapters/shell.js";
import { livingSupervisor } from "../../fleet/outline.js";
import { installService, uninstallService } from "../../fleet/service.js";
import type { FleetOptions } from "../open.js";
import { findStore, loadConfig, warn } from "../open.js";
import { note, oneLine, plain, print, printJson } from "../terminal.js";

export async function install(options: FleetOptions & { dryRun?: boolean }): Promise<void> {
  const store = findStore(options, "service install", true);
  const rival = livingSupervisor(store, store.ledger.read());
  const installed = await installService(store, await loadConfig(options, store), process.env, {
    isDryRun: options.dryRun,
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
  if (rival && livingSupervisor(store, store.ledger.read())?.process.pid === rival.process.pid) {
    note(`The fleet is still run by pid ${rival.process.pid}. The service takes over once that stops.`);
  }
  if (process.platform === "linux") note("For it to run while you are logged out: loginctl enable-linger");
}

export async function uninstall(options: FleetOptions): Promise<void> {
  const removed = uninstallService(findStore(options, "service uninstall", true), process.env);
  if (options.json) printJson({ removed: removed ?? null });
  else print(removed ? oneLine(`Removed ${removed}. Jobs that were running go on.`) : "This fleet has no service.");
}
