import * as z from "zod/mini";
import { HOOK_EVENTS } from "../events/hook-events.js";
import {
  block,
  flag,
  httpUrl,
  listOf,
  mapOf,
  milliseconds,
  nonEmptyText,
  oneOf,
  optionals,
  text,
  variableName,
} from "./values.js";

const common = optionals({
  name: text,
  on_events: listOf(oneOf(HOOK_EVENTS)),
  when: nonEmptyText,
  continue_on_error: flag,
  timeout: milliseconds,
});

const chat = { ...common, channel_id: nonEmptyText, ...optionals({ bot_token_env: variableName, api_url: httpUrl }) };

const hook = z.discriminatedUnion(
  "type",
  [
    block({ type: z.literal("shell"), ...common, command: nonEmptyText }),
    block({
      type: z.literal("webhook"),
      ...common,
      url: httpUrl,
      ...optionals({ method: oneOf(["POST", "PUT"]), headers: mapOf(text) }),
    }),
    block({ type: z.literal("discord"), ...chat }),
    block({ type: z.literal("slack"), ...chat }),
  ],
  "expected a hook whose type is shell, webhook, discord or slack",
);

export const hooks = block(optionals({ after_run: listOf(hook), on_error: listOf(hook) }));

export type HookSettings = z.output<typeof hook>;

export function tokenVariableOf(hook: HookSettings): string | undefined {
  if (hook.type !== "discord" && hook.type !== "slack") return undefined;
  return hook.bot_token_env ?? `${hook.type.toUpperCase()}_BOT_TOKEN`;
}
