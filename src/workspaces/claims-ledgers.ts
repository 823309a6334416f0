import type { Host } from "../adapters/host.js";
import { entryIn } from "../projections/entry.js";
import { Claims } from "./claims.js";

/** A job or handler records which claims ledger it used, since the environment of whoever ends it may differ. */
export class ClaimsLedgers {
  readonly #opened = new Map<string, Claims>();

  constructor(
    private readonly host: Host,
    private readonly caller: string,
  ) {}

  at(directory: string): Claims {
    return entryIn(this.#opened, directory, () => new Claims(this.host, directory, this.caller));
  }

  /** Ends a lease, and ignores a failure: the lease of a dead holder blocks nobody, and `fleet doctor` reports it. */
  async giveUp(lease: { id: string; ledger: string } | undefined): Promise<void> {
    if (!lease) return;
    await this.at(lease.ledger)
      .end(lease.id)
      .catch(() => {});
  }
}
