import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command } from "commander";
import { describe, expect, test, vi } from "vitest";
import { ROOT } from "../support/sandbox.js";
import { PAGES, spansOf } from "./pages.js";
import { checkNpm } from "./runners.js";

// Each bin declares its commands and parses at once. This keeps the parser, and runs nothing.
const parsing = vi.spyOn(Command.prototype, "parseAsync").mockResolvedValue(undefined);
await import("../../src/cli/herdbook/main.js");
await import("../../src/cli/fleet/main.js");
await import("../../src/cli/dispatch/main.js");
const BINS = new Map(parsing.mock.contexts.map((program) => [program.name(), program]));

/** Whose commands a page's tables list, where that is not `herdbook`. */
const BIN_OF_PAGE = {
  "docs/fleet.md": "fleet",
  "docs/dispatch.md": "herdr-dispatch",
  "docs/registry.md": "herdr-dispatch",
  "docs/roles.md": "herdr-dispatch",
};

/** Options of the agent programs. */
const FOREIGN = ["--cd", "--model", "--effort", "--provider", "--thinking"];

const withDescendants = (command) => [command, ...command.commands.flatMap(withDescendants)];
const flagsIn = (text) => text.split(/ -- | \| /)[0].match(/(?<![\w-])--[a-z][\w-]*/g) ?? [];
const flagsOf = (command) =>
  command ? ["--help", ...command.options.map(({ long }) => long), ...flagsOf(command.parent)] : [];

/** The command that these words name, or nothing if a word that could only be a subcommand is none. */
function commandOf(words) {
  const [bin, ...rest] = words.split(" ");
  let command = BINS.get(bin);
  for (const word of rest) {
    if (!/^[a-z][a-z-]*$/.test(word) || command.commands.length === 0) break;
    const child = command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
    if (!child) return command.registeredArguments.length > 0 ? command : undefined;
    command = child;
  }
  return command;
}

const takes = (command, flags) => command && flags.every((flag) => flagsOf(command).includes(flag));

/** The rows of each table that has a column of commands, with that column's spans as whole command lines. */
function commandRows(path, prose) {
  const bin = BIN_OF_PAGE[path] ?? "herdbook";
  return (prose.match(/(?:^\|.*\n)+/gm) ?? []).flatMap((table) => {
    const [header, , ...rows] = table
      .trim()
      .split("\n")
      .map((row) => row.split(/(?<!\\)\|/));
    const column = header.findIndex((cell) => /^ (?:Command|`\w+ …`) $/.test(cell));
    if (column < 0) return [];
    const prefix = [bin, ...spansOf(header[column])].join(" ").replace(" …", "");
    const whole = (span) => (BINS.has(span.split(" ")[0]) ? span : `${prefix} ${span}`);
    return rows.map((cells) => ({
      lines: spansOf(cells[column])
        .filter((span) => !/^(?:np[mx] |\.ci)/.test(span))
        .map(whole),
      flags: spansOf(cells.join("|"))
        .filter((span) => span.startsWith("--"))
        .flatMap(flagsIn),
    }));
  });
}

const anchorsOf = ({ prose }) =>
  [...prose.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

describe.each(PAGES)("$path", ({ path, prose }) => {
  const spans = spansOf(prose);

  test("names only commands and options that exist", () => {
    const rows = commandRows(path, prose);
    const lines = [...spans.filter((span) => BINS.has(span.split(" ")[0])), ...rows.flatMap((row) => row.lines)];
    expect(lines.filter((line) => !takes(commandOf(line), flagsIn(line)))).toEqual([]);

    const misplaced = rows.flatMap(({ lines, flags }) =>
      flags.filter((flag) => lines.length > 0 && !lines.some((line) => takes(commandOf(line), [flag]))),
    );
    expect(misplaced).toEqual([]);

    // With no bin before it, a span is an option of any command, or a command of any bin with its options.
    const commands = [...BINS.values()].flatMap(withDescendants);
    const unknown = spans.filter((span) => {
      const flags = flagsIn(span).filter((flag) => !FOREIGN.includes(flag));
      const named = commands.filter((command) => command.name() === span.split(" ")[0]).flatMap(withDescendants);
      const candidates = span.startsWith("--") ? commands : named;
      return candidates.length > 0 && !candidates.some((command) => takes(command, flags));
    });
    expect(unknown).toEqual([]);

    for (const span of spans.filter((each) => /^(?:\w+=\S+ )*npm /.test(each))) checkNpm(span);
  });

  test("names only files and headings that exist", () => {
    const links = [...prose.matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
    const broken = links.filter((link) => {
      const [file, anchor] = link.split("#");
      const target = file ? join(dirname(path), file) : path;
      if (!existsSync(join(ROOT, target))) return true;
      return anchor !== undefined && !anchorsOf(PAGES.find((page) => page.path === target)).includes(anchor);
    });
    const files = spans.filter((span) => /^(?:src|test|scripts|bench|examples|fixtures)\/[\w./-]*$/.test(span));
    expect([...broken, ...files.filter((file) => !existsSync(join(ROOT, file)))]).toEqual([]);
  });
});

test("a command or an option that does not exist is noticed", () => {
  expect(takes(commandOf("herdbook service install"), ["--dry-run", "--state"])).toBe(true);
  expect(takes(commandOf("herdbook service install"), ["--follow"])).toBe(false);
  expect(commandOf("herdbook service remove")).toBeUndefined();
});

test("the README lists every page", () => {
  const unlisted = PAGES.filter(({ path }) => path.startsWith("docs/") && !PAGES[0].prose.includes(`](${path}) |`));
  expect(unlisted.map(({ path }) => path)).toEqual([]);
});
