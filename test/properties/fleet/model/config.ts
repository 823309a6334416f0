import { CLAIM_LABELS, FINAL_LABELS, HOOK_EVENTS } from "../../../../src/events/hook-events.js";
import { agentWith, cron, every, HOUR, MINUTE } from "../../../support/fleet-model.js";

/** A zone whose midnight is not on the hour. */
export const BUDGET_ZONE = { name: "Asia/Kathmandu", offsetMs: 5.75 * HOUR };
export const RETRY = { maxAttempts: 3, delayMs: MINUTE, maxDelayMs: HOUR, exitCodes: [7] };
export const TIMEOUT_MS = 30 * MINUTE;

const step = (id, on, isShell) => ({ id, title: id, on, isShell });
export const CHECK = step("after_run[0]", HOOK_EVENTS, true);
export const PUBLISH = step("after_run[1]", ["completed", "failed"], true);
const NOTIFY = step("on_error[0]", ["failed", "timeout"]);

/** As `continue_on_error: false` on the first hook gives. */
export const DEPENDENCIES = { [PUBLISH.id]: [CHECK.id] };

export const STEPS = {
  hooked: [CHECK, PUBLISH, NOTIFY],
  paid: [step(CLAIM_LABELS, ["started"]), step(FINAL_LABELS, HOOK_EVENTS)],
  remote: [CHECK, NOTIFY],
};
export const AGENTS = Object.keys(STEPS);

const daily = (perDayUsd) => ({ perDayUsd, timezone: BUDGET_ZONE.name });
const push = { name: "push", type: "webhook", enabled: true, catchUp: "once" };

/** What an edit can change is in the options. */
export function fleetOutline({ slots = 2, without, hasWebhooks = true, labels = [], fleetUsd } = {}) {
  const webhooks = hasWebhooks ? [push] : [];
  const timed = [
    cron("night", "30 1,2 * * *", { timezone: "America/New_York" }),
    cron("skips", "0 * * * *", { catchUp: "skip" }),
    every("items", HOUR, { hasWorkSource: true }),
  ];
  const agents = new Map([
    [
      "hooked",
      {
        ...agentWith([every("tick", 10 * MINUTE), cron("half", "*/30 * * * *"), ...webhooks], slots),
        perJobUsd: 0.5,
        backoff: { after: 2, delayMs: 10 * MINUTE, maxDelayMs: HOUR },
      },
    ],
    ["paid", { ...agentWith(timed, slots + 1), budget: daily(7), perJobUsd: 2 }],
    ["remote", { ...agentWith(webhooks, slots + 1), budget: false, runsOn: labels }],
  ]);
  agents.delete(without);
  return { configPath: "/fleet/herdctl.yaml", budget: fleetUsd && daily(fleetUsd), agents };
}
