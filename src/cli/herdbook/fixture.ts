import { resolve } from "node:path";
import { captureFixture } from "../../audit/fixture/capture.js";
import { PRIVATE_PARTS } from "../../audit/fixture/manifest.js";
import { newContext } from "../shared/context.js";
import { plain, print, printJson } from "../shared/terminal.js";
import { loadConfig } from "./support/open.js";
import { type AuditOptions, openLedgers } from "./support/open-ledgers.js";

export async function capture(
  options: AuditOptions & Record<`with${"Prompts" | "Inputs" | "Output"}`, boolean | undefined>,
  given: string,
): Promise<void> {
  const ledgers = await openLedgers(options, "fixture capture", { skipImport: true });
  const { fleet } = ledgers;
  const wanted = { prompts: options.withPrompts, inputs: options.withInputs, output: options.withOutput };
  const [includes, leftOut] = [
    PRIVATE_PARTS.filter((part) => wanted[part]),
    PRIVATE_PARTS.filter((part) => !wanted[part]),
  ];
  const directory = resolve(given);
  const { at } = await captureFixture(ledgers, {
    directory,
    includes,
    cwd: process.cwd(),
    context: newContext("herdbook fixture capture"),
    loadFleet: fleet && (() => loadConfig(options, fleet)),
  });
  if (options.json) return printJson({ directory, at, includes, leftOut });
  const lines = [
    `Recorded a fixture in ${directory}. Left out: ${leftOut.join(", ") || "nothing"}.`,
    "It has paths, names and settings, and every lease on this machine, so look through it before you send it.",
    `Any reading command answers from it with --fixture ${given}.`,
  ];
  print(plain(lines.join("\n")));
}
