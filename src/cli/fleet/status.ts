import { pause, systemClock } from "../../common/clock.js";
import { InvalidArgumentError } from "../../errors/base.js";
import type { DataOf } from "../../workspaces/contracts.js";
import { type Context, survey } from "../../workspaces/survey.js";
import { statusView } from "../../workspaces/views.js";
import { newContext } from "../shared/context.js";
import { jsonLine, print, write } from "../shared/terminal.js";
import { world } from "../shared/world.js";
import { type Answer, envelope, failureOf, respond, sourceLines } from "./answer.js";
import { collisionFailure } from "./refusals.js";
import { statusText, swiftBarText } from "./status-text.js";

const CLEAR_SCREEN = "\u001b[H\u001b[2J";

export async function status(options: { all?: boolean; swiftbar?: boolean; json?: boolean }): Promise<number> {
  if (!options.swiftbar || options.json)
    return respond("status", options.json, (context) => readStatus(context, options.all));
  // SwiftBar shows nothing of a plugin that fails, so the menu itself says what is wrong.
  const context = newContext("fleet status");
  print(swiftBarText(readStatus(context).data, sourceLines(context.sources)));
  return 0;
}

export async function watch(options: { interval: string; json?: boolean }): Promise<void> {
  const seconds = Number(options.interval.replace(/s$/, ""));
  if (!(seconds >= 0.1 && seconds <= 86_400))
    throw new InvalidArgumentError("--interval must be from 0.1 to 86400 seconds.");
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => process.exit(0));
  for (; ; await pause(systemClock, seconds * 1000)) {
    const context = newContext("fleet watch");
    const answer = readStatus(context);
    const [before, after] = process.stdout.isTTY && !world.fixture ? [CLEAR_SCREEN, "\n"] : ["", "\n\n"];
    const isRead = await write(
      options.json ? jsonLine(envelope(answer, context.sources)) : before + answer.text() + after,
    );
    if (!isRead || world.fixture) return;
  }
}

function readStatus(
  context: Context,
  withHistory = false,
): Answer<DataOf<"status">> & { data: DataOf<"status">; text(): string } {
  const data = statusView(survey(context), withHistory);
  const answer = { data, text: () => statusText(data, sourceLines(context.sources)) };
  const proven = data.collisions.filter((collision) => collision.proven);
  if (proven.length > 0) return { ...answer, error: collisionFailure(context, proven) };
  try {
    context.sources.requireComplete("partial");
    return answer;
  } catch (error) {
    return { ...answer, error: failureOf(error) };
  }
}
