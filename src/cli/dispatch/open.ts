import { Dispatch } from "../../dispatch/dispatch.js";
import { openDispatch } from "../../dispatch/open.js";
import { DispatchStore } from "../../dispatch/store.js";
import { DispatchError } from "../../errors/dispatch.js";
import { note, plain } from "../shared/terminal.js";
import { world } from "../shared/world.js";

export interface DispatchOptions {
  config?: string;
}

export async function open({ config }: DispatchOptions, command: string, isCallback = false): Promise<Dispatch> {
  const { host, env, fixture } = world;
  const caller = `herdr-dispatch ${command}`;
  if (!fixture) return openDispatch(host, env, { config, caller, isCallback, tell });
  const { active } = new DispatchStore(host, fixture.places.dispatch, caller).ledger.read();
  if (!active) throw new DispatchError("fixture_error", "The fixture has no dispatch ledger.");
  const source = { home: active.registry.paths.workspace, configPath: active.source };
  // A fixture has no registry file, so its adopted settings are used, with no check of their paths.
  const written = { adoption: active, relativeProjects: new Set<string>(), digests: [], check() {} };
  return new Dispatch(host, env, source, fixture.places.dispatch, caller, { read: async () => written });
}

export function tell(message: string): void {
  note(plain(message));
}

/** Aborts on SIGINT or SIGTERM. A second signal ends the process at once. */
export function interruption(): AbortController {
  const controller = new AbortController();
  // Not `once`, since the lock library ends the process on any signal that has no other listener.
  for (const name of ["SIGINT", "SIGTERM"])
    process.on(name, () => (controller.signal.aborted ? process.exit(1) : controller.abort()));
  return controller;
}
