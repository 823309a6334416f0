import { systemHost } from "../../adapters/host.js";
import type { Dispatch } from "../../dispatch/dispatch.js";
import { openDispatch } from "../../dispatch/open.js";
import { jsonLine, note, plain, write } from "../terminal.js";

export interface DispatchOptions {
  config?: string;
}

export function open({ config }: DispatchOptions, command: string, isCallback = false): Promise<Dispatch> {
  return openDispatch(systemHost, process.env, { config, asker: `herdr-dispatch ${command}`, isCallback, tell });
}

export function tell(message: string): void {
  note(plain(message));
}

/** On one line, unless a person is reading. */
export async function answer(value: unknown): Promise<void> {
  await write(jsonLine(value, process.stdout.isTTY ? 2 : undefined));
}

/** Aborts at SIGINT or SIGTERM. A second one ends the process at once. */
export function interruption(): AbortController {
  const controller = new AbortController();
  // Not `once`: the lock library ends the process on a signal that it finds no other listener for.
  for (const name of ["SIGINT", "SIGTERM"])
    process.on(name, () => (controller.signal.aborted ? process.exit(1) : controller.abort()));
  return controller;
}
