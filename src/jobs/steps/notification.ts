import { Mask } from "../../adapters/mask.js";
import type { HookSettings } from "../../config/hook-schema.js";
import { movesLabels } from "../../events/hook-events.js";
import type { HookStepSettings } from "./hooks.js";
import { payloadIfWanted } from "./hooks.js";
import { serviceCall } from "./service-call.js";
import type { StepKind } from "./step-kind.js";

const DEFAULT_TIMEOUT_MS = 10_000;

/** A webhook, Slack or Discord hook. */
export const notification: StepKind<HookStepSettings<Exclude<HookSettings, { type: "shell" }>>> = {
  owns: ({ id, isShell }) => !isShell && !movesLabels(id),
  printsReason: true,

  async prepare(context) {
    const { job, step, settings, file } = context;
    const payload = await payloadIfWanted(context, new Mask(file.secrets));
    if ("status" in payload) return payload;
    const work = { hook: settings.hook, payload, deliveryId: `${job.start.jobId}/${step.id}` };
    return serviceCall(context, work, settings.hook.timeout ?? DEFAULT_TIMEOUT_MS);
  },
};
