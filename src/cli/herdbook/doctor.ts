import { shellLine } from "../../adapters/shell.js";
import { fixtureCheck } from "../../audit/checks/check.js";
import { machineChecks, recordChecks } from "../../audit/checks/doctor.js";
import { describeDamage } from "../../audit/checks/ledger.js";
import { type Repair, repairLedgers } from "../../audit/repair/repair.js";
import { checkTable, failedChecks } from "../shared/check-table.js";
import { newContext } from "../shared/context.js";
import { plural } from "../shared/format.js";
import { colors, note, oneLine, print, printJson } from "../shared/terminal.js";
import { world } from "../shared/world.js";
import { loadConfig } from "./support/open.js";
import { type AuditOptions, openLedgers } from "./support/open-ledgers.js";

export async function doctor(options: AuditOptions & { repair?: boolean }): Promise<number> {
  const ledgers = await openLedgers(options, options.repair ? "doctor --repair" : "doctor", { skipImport: true });
  if (options.repair) {
    const repairs = await repairLedgers(ledgers);
    if (options.json) printJson({ repairs });
    else print(repairs.map(repairText).join("\n\n") || "No ledger needs repair.");
    return 0;
  }
  const { env, fixture } = world;
  const { fleet } = ledgers;
  const checks = [
    ...(await recordChecks(ledgers, newContext("herdbook doctor"))),
    ...(fixture?.machineChecks ??
      (await machineChecks(ledgers, { env, loadFleet: fleet && (() => loadConfig(options, fleet)) }))),
    fixtureCheck(fixture?.at),
  ].map((check) => ({ ...check, fix: check.fix && withLocationFlags(check.fix, options) }));
  const failure = failedChecks(checks);
  if (options.json) printJson({ ok: !failure, checks });
  else print(checkTable(checks));
  if (failure && !options.json) note(`${colors.stderr.red("error:")} ${failure}`);
  return failure ? 1 : 0;
}

/** Adds this command's location flags to a fix, so that it acts on the fleet and ledgers that were checked. */
function withLocationFlags(fix: string, { config, state, dispatchState }: AuditOptions): string {
  return fix.replace(
    /\bherdbook (doctor|why|start|stop|reload|cancel|trigger|items|prune|schedules)\b/g,
    (words, name) => {
      const flags = {
        "--config": config,
        "--state": state,
        "--dispatch-state": /doctor|why/.test(name) ? dispatchState : undefined,
      };
      return [
        words,
        ...Object.entries(flags).flatMap(([flag, value]) => (value === undefined ? [] : shellLine([flag, value]))),
      ].join(" ");
    },
  );
}

function repairText({
  path,
  action,
  original,
  carriedOver,
  damage,
  missing,
  unconfirmed,
  vanishedSeq,
  consequences,
}: Repair): string {
  if (action === "sealed")
    return oneLine(`${path}: its torn last line is marked, and is passed over. Nothing was lost.`);
  if (action === "caches_removed") return oneLine(`${path} is sound. Its caches were removed, and will be made again.`);
  const losses = [
    ...missing.map(([first, last]) =>
      first === last ? `Commit ${first} is lost.` : `Commits ${first} to ${last} are lost.`,
    ),
    ...unconfirmed.map(
      (line) => `The commit on line ${line} is left out, since it may have lost a race and never counted.`,
    ),
    ...(vanishedSeq === undefined
      ? []
      : [`The ledger once went as far as commit ${vanishedSeq}, and what it no longer has is lost.`]),
  ];
  return [
    `${path} was rebuilt from the ${plural(carriedOver, "commit")} that could be trusted, and a barrier recorded.`,
    ...(original ? [`The original is whole in ${original}.`] : []),
    ...damage.map((each) => `Damaged: ${describeDamage(original ?? path, each)}.`),
    ...losses,
    ...consequences,
    "`herdbook doctor` shows what is left to do.",
  ]
    .map((line, index) => (index ? "  " : "") + oneLine(line))
    .join("\n");
}
