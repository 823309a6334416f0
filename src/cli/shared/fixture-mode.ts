import type { Command } from "commander";
import { loadFixture } from "../../audit/fixture/load.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { labels, note, print } from "./terminal.js";
import { world } from "./world.js";

/** Options that write, or that name something on this machine. */
const REFUSED_OPTIONS = ["repair", "sweep", "live", "config", "state", "dispatchState", "socket", "dagu"];

/** Replaces the host with a fixture, for the rest of this process. */
export function enterFixture(command: Command, readers: string[]): void {
  const options = command.optsWithGlobals();
  const words = wordsOf(command);
  const name = words.slice(1).join(" ");
  const fixture = loadFixture(options.fixture);
  Object.assign(world, {
    fixture,
    host: fixture.host,
    env: { HERDBOOK_HOME: fixture.places.herdbookHome },
  });
  process.env.TZ = "UTC";
  labels.fixture = { at: fixture.at };

  if (!readers.includes(name)) {
    throw new InvalidArgumentError(
      `\`${words.join(" ")}\` writes or acts on this machine, so it cannot run on a fixture. These can: ${readers.join(", ")}.`,
    );
  }
  const refused = REFUSED_OPTIONS.find((option) => options[option] !== undefined);
  if (refused)
    throw new InvalidArgumentError(
      `--${refused.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)} cannot be used with --fixture.`,
    );

  const isJson =
    options.json ||
    name.endsWith("schema") ||
    (words[0] === "herdr-dispatch" && !options.shell && !options.get) ||
    (name === "replay" && command.args.length > 0);
  // A SwiftBar menu shows that it is a fixture in its own first line.
  (isJson || options.swiftbar ? note : print)(`# Fixture, recorded at ${fixture.at}. Times are in UTC.`);
}

function wordsOf(command: Command): string[] {
  return [...(command.parent ? wordsOf(command.parent) : []), command.name()];
}
