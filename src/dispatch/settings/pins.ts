import { join } from "node:path";
import { ledgerIn } from "../../adapters/open-ledger.js";
import { herdbookHome } from "../../config/home.js";
import type { RegistrySource } from "../../config/projects/source.js";
import { DispatchError } from "../../errors/dispatch.js";
import { bestEffort, loadJsonCache } from "../../store/cache-file.js";
import { checksum } from "../../store/commit-line.js";
import type { Disk } from "../../store/disk.js";
import { writeJsonFile } from "../../store/json-file.js";

interface Pin {
  configPath: string;
  stateDir: string;
  /** The first pin is written before the ledger is. */
  hasLedger?: boolean;
}

/** The state directory that was pinned last, of any Computer home. */
export function newestPinned(disk: Disk, env: NodeJS.ProcessEnv): string | undefined {
  const within = (folder: string) => (bestEffort(() => disk.list(folder)) ?? []).map((name) => join(folder, name));
  const pins = within(pinsFolder(env))
    .flatMap(within)
    .map((path) => ({ ...loadJsonCache<Pin>(disk, path)?.value, atMs: disk.stat(path)?.modifiedMs ?? 0 }));
  return pins.sort((a, b) => b.atMs - a.atMs).find(({ stateDir }) => stateDir && disk.stat(ledgerIn(stateDir)))
    ?.stateDir;
}

const pinsFolder = (env: NodeJS.ProcessEnv) => join(herdbookHome(env), "dispatch");

/**
 * Where each computer of one home last wrote its ledger, in a file named by its id.
 * Without pins, a deleted ledger or a YAML edit that names an empty folder would forget every event, and let each run again.
 */
export class Pins {
  readonly #folder: string;
  readonly #pins = new Map<string, Pin>();

  constructor(
    private readonly disk: Disk,
    env: NodeJS.ProcessEnv,
    private readonly source: RegistrySource,
  ) {
    this.#folder = join(pinsFolder(env), checksum(source.home));
    for (const computerId of bestEffort(() => disk.list(this.#folder)) ?? []) {
      const pin = loadJsonCache<Pin>(disk, join(this.#folder, computerId));
      if (pin) this.#pins.set(computerId, pin.value);
    }
  }

  /** The state directory that this config was last used with, if its ledger is still there. */
  lastUsed(): string | undefined {
    return this.#matching().find(([, { stateDir }]) => this.#ledgerId(stateDir))?.[1].stateDir;
  }

  refuseIfLedgerMissing(computerId: string, stateDir: string): void {
    for (const [name, pin] of this.#matching(computerId)) {
      const toForget = `To forget them, so that each can run again, delete ${join(this.#folder, name)}.`;
      if (pin.stateDir === stateDir) {
        if (!pin.hasLedger || this.#ledgerId(stateDir)) continue;
        throw new DispatchError(
          "deployment_changed",
          `${ledgerIn(stateDir)} is gone, and with it the record of which events have run. Restore it. ${toForget}`,
        );
      }
      const [old, next] = [this.#ledgerId(pin.stateDir), this.#ledgerId(stateDir)];
      if (next && (old ?? next) === next) continue;
      const whereabouts = old
        ? `the events are in ${pin.stateDir}`
        : `the events were in ${pin.stateDir} and are in neither`;
      throw new DispatchError(
        "deployment_changed",
        `runtime.broker_state_dir is now ${stateDir}, but ${whereabouts}. Move that folder so that its ledger is ${ledgerIn(stateDir)}, or restore the YAML. ${toForget}`,
      );
    }
  }

  keep(computerId: string, stateDir: string): void {
    const { configPath } = this.source;
    const known = this.#pins.get(computerId);
    const isKnown = known?.configPath === configPath && known.stateDir === stateDir;
    if (isKnown && known.hasLedger) return;
    const pin = { configPath, stateDir, hasLedger: this.#ledgerId(stateDir) !== undefined };
    writeJsonFile(this.disk, join(this.#folder, computerId), pin);
    for (const [name] of this.#matching())
      if (name !== computerId) bestEffort(() => this.disk.remove(join(this.#folder, name)));
    this.#pins.set(computerId, pin);
  }

  /** Either the id or the file's path may have changed along with the state directory. */
  #matching(computerId?: string): [string, Pin][] {
    return [...this.#pins].filter(([name, pin]) => name === computerId || pin.configPath === this.source.configPath);
  }

  #ledgerId(stateDir: string): string | undefined {
    return this.disk.stat(ledgerIn(stateDir))?.id;
  }
}
