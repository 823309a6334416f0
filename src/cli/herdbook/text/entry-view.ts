import type { DescribedEntry } from "../../../audit/history/describe.js";
import { localTime } from "../../shared/format.js";
import { colors, oneLine } from "../../shared/terminal.js";

const { dim, red, yellow } = colors.stdout;

const TIME_IN_SENTENCE = /(?<= (?:at|from|since|until) )\d{4}-\d\d-\d\dT[\d:.]{12}Z/g;

/** The columns have fixed widths, so that lines can be printed as they come. */
export function entryLine({ ledger, commit, event, text, severity }: DescribedEntry): string {
  const paint = { failure: red, trouble: yellow, none: String }[severity ?? "none"];
  const place = `${localTime(commit.at)}  ${ledger}:${Number(commit.seq)}`;
  return `${dim(place.padEnd(33))}  ${paint(`${event.type.padEnd(20)}  ${sentence(text)}`)}\n`;
}

/** Puts the text on one line, and converts its timestamps to local time to match the time column. */
export function sentence(text: string): string {
  return oneLine(text).replace(TIME_IN_SENTENCE, (iso) => (Number.isNaN(Date.parse(iso)) ? iso : localTime(iso)));
}
