import { shellLine } from "../../adapters/shell.js";
import { systemCode, toError } from "../../errors/base.js";
import { LedgerError, LedgerTooNewError } from "../../errors/ledger.js";
import { listSome } from "../../errors/list-some.js";
import { type Inspection, inspectLedger } from "../../store/inspection.js";
import type { Damage } from "../../store/salvage.js";
import type { AnyLedger, LedgerName } from "../ledgers.js";
import { type Check, checkOf, type Finding } from "./check.js";

const REPAIR = "herdbook doctor --repair";

/** Reads every line of the ledger, unlike ordinary commands, which start from a snapshot. */
export function ledgerChecks(name: LedgerName, ledger: AnyLedger): Check[] {
  const { path, options } = ledger;
  try {
    const inspection = inspectLedger(ledger, options.disk);
    const { commits, info, wrongCaches } = inspection;
    const passed = info.isFile
      ? `${commits} commits in ${path}, each with a right checksum and in its place`
      : `no ledger yet at ${path}`;
    const integrity = checkOf(`${name}_integrity`, integrityFindings(path, inspection), passed);
    if (!info.isFile) return [integrity];
    const wrong = wrongCaches.map((cache) => ({ detail: `${cache} differs from a replay of the ledger`, fix: REPAIR }));
    return [
      integrity,
      tornCheck(name, path, inspection),
      checkOf(`${name}_caches`, wrong, "each that can be read agrees with a full replay"),
    ];
  } catch (error) {
    if (!(error instanceof LedgerError) && !systemCode(error)) throw error;
    const fix =
      error instanceof LedgerTooNewError
        ? "npm install -g herdbook@latest"
        : `ls -ld ${shellLine([path])}, and make it a file that you can read`;
    return [checkOf(`${name}_integrity`, [{ detail: toError(error).message, fix }])];
  }
}

export function describeDamage(path: string, { line, lastLine, fault, traces }: Damage): string {
  const remains = traces.length > 0 ? `. What is left of it mentions ${traces.join(", ")}` : "";
  return `${path}:${line}${lastLine > line ? `-${lastLine}` : ""}: ${fault}${remains}`;
}

function integrityFindings(path: string, { lines, vanishedSeq }: Inspection<unknown, unknown>): Finding[] {
  const findings = lines.damage.map((damage) => ({ detail: describeDamage(path, damage), fix: REPAIR }));
  const detail = `${path} once had a commit ${vanishedSeq} that it has no longer: it was removed, cut short or replaced`;
  return vanishedSeq === undefined ? findings : [...findings, { detail, fix: REPAIR }];
}

function tornCheck(
  name: LedgerName,
  path: string,
  { lines: { torn, unfinished }, vanishedSeq }: Inspection<unknown, unknown>,
): Check {
  const passed =
    torn.length > 0 ? `passed over, with nothing acknowledged lost, at lines ${listSome(torn.map(String))}` : "none";
  if (!unfinished) return checkOf(`${name}_torn_writes`, [], passed);
  const { line, holdsCommit } = unfinished;
  const meaning = holdsCommit
    ? "holds a whole commit with no newline after it, which does not count"
    : vanishedSeq === undefined
      ? "was never acknowledged"
      : "is where the file was cut";
  const finding = { detail: `${path}:${line}: a torn write, which ${meaning}`, fix: REPAIR, isWarning: !holdsCommit };
  return checkOf(`${name}_torn_writes`, [finding]);
}
