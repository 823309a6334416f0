import type { Host } from "../../adapters/host.js";
import type { LedgerName } from "../../audit/ledgers.js";
import { type Rewindable, travel } from "../../audit/past.js";
import { UNRECORDED } from "../../audit/wording.js";
import { InvalidArgumentError } from "../../errors/base.js";
import type { Moment } from "../../store/moment.js";
import { localTime } from "./format.js";
import { colors, labels, print } from "./terminal.js";
import { timeOf } from "./time-option.js";
import { world } from "./world.js";

/** Opens a store as of `--at`, and freezes the clock at that time for the rest of this process. */
export function enterPast<Store extends Rewindable>(
  name: LedgerName,
  given: string,
  asJson: boolean | undefined,
  open: (host: Host) => Store,
): Store {
  const { host, store, seq, at } = travel(world.host, momentOf(name, given), open);
  world.host = host;
  labels.past = { seq, at, unrecorded: UNRECORDED[name] };
  const commit = seq > 0 ? `after commit ${name}:${seq}` : "before the first commit";
  if (!asJson) print(colors.stdout.dim(`# As of ${localTime(at)}, ${commit}.\n# ${UNRECORDED[name]}`));
  return store;
}

function momentOf(name: LedgerName, given: string): Moment {
  const [, ledger = name, seq] = /^(?:([a-z]+):)?(\d{1,15})$/.exec(given) ?? [];
  if (ledger !== name)
    throw new InvalidArgumentError(`--at: this command reads the ${name} ledger. Give one of its commits, or a time.`);
  if (seq !== undefined && Number(seq) > 0) return { seq: Number(seq) };
  if (seq !== undefined) throw new InvalidArgumentError("--at: commits are counted from 1.");
  return { timeMs: timeOf("--at", given, { through: true }) };
}
