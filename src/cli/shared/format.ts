import { timeFrom } from "../../audit/wording.js";
import { colors, oneLine } from "./terminal.js";
import { world } from "./world.js";

export { duration, localTime, plural } from "../../audit/wording.js";

const { dim, bold, green, red, yellow, cyan } = colors.stdout;
const STATUS_COLORS = new Map(
  Object.entries({
    running: cyan,
    completed: green,
    failed: red,
    error: red,
    collision: red,
    fail: red,
    pass: green,
    warn: yellow,
    expired: yellow,
    online: green,
    unreachable: red,
    queued: yellow,
    draining: yellow,
    cancelled: yellow,
    disabled: dim,
  }),
);

type Cell = string | number | null | undefined;

/** Control characters are removed from every cell here, so that no caller can forget to. The last column is not padded. */
export function table(header: string[], rows: Cell[][]): string {
  const cells = [header, ...rows].map((row) => row.map((cell) => oneLine(String(cell ?? "-"))));
  const widths = header.map((_, column) => cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const line = (row: string[]) =>
    row.map(
      (cell, column) =>
        (header[column] === "STATUS" ? colorStatus(cell) : cell) + " ".repeat((widths[column] ?? 0) - cell.length),
    );
  return cells.map((row, index) => (index ? String : bold)(line(row).join("  ").trimEnd())).join("\n");
}

/** Labelled values, leaving out those that are absent. */
export function fields(entries: Record<string, Cell>): string {
  const present = Object.entries(entries).filter(([, value]) => value !== null && value !== undefined && value !== "");
  const width = Math.max(...present.map(([label]) => label.length));
  const shown = (label: string, value: Cell) =>
    (label === "Status" ? colorStatus : String)(oneLine(String(value), 400));
  return present.map(([label, value]) => `${dim(label.padEnd(width))}  ${shown(label, value)}`).join("\n");
}

function colorStatus(status: string): string {
  return (STATUS_COLORS.get(status.split(" ")[0] ?? "") ?? String)(status);
}

export function relativeTime(iso: string, now = world.host.clock.now()): string {
  return timeFrom(now, iso);
}
