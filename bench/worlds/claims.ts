import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ClaimsEvent } from "../../src/events/claims.js";
import { isoTime } from "../../src/events/commit.js";
import { Dice } from "./dice.js";
import { PAST_MS } from "./history.js";
import { SeededLedger } from "./seeded-ledger.js";

export function writeRepository(path: string): string {
  mkdirSync(join(path, ".git"), { recursive: true });
  writeFileSync(join(path, ".git/HEAD"), "ref: refs/heads/main\n");
  for (const name of ["AGENTS.md", "README.md"]) writeFileSync(join(path, name), "Keep to your task.\n");
  return path;
}

/** Writes the past of a machine's leases. */
export class Leases {
  readonly #ledger: SeededLedger<ClaimsEvent>;
  readonly #dice = new Dice("leases");

  constructor(directory: string) {
    this.#ledger = new SeededLedger(directory);
    this.#ledger.at = isoTime(Date.now() - PAST_MS);
  }

  /** Claims, renewals and releases, spread over the time until an hour ago. */
  addEvents(count: number): void {
    const [dice, ledger] = [this.#dice, this.#ledger];
    for (const _ of ledger.spread(count)) {
      const lease = this.#claim(`/srv/shop/agent-${dice.around(60)}`, ledger.at);
      if (dice.chance(0.2)) ledger.commit({ type: "lease.renewed", ...lease, expiresAt: ledger.at });
      ledger.commit({ type: "lease.released", ...lease, reason: dice.chance(0.1) ? "swept" : "released" });
    }
    ledger.flush();
  }

  hold(paths: string[]): void {
    for (const path of paths) this.#claim(path, isoTime(Date.now() + 86_400_000));
    this.#ledger.flush();
  }

  #claim(path: string, expiresAt: string) {
    const [leaseId, owner] = [`lease-${this.#dice.uuid().slice(-12)}`, `lane-${this.#dice.around(6)}`];
    const workspace = { path, isRepository: true };
    this.#ledger.commit({ type: "lease.claimed", leaseId, workspace, owner, party: owner, expiresAt });
    return { leaseId, path, owner };
  }
}
