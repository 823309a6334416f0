import { answerHop, bridgeHop, type Callback, closeOwnPane } from "../../dispatch/callbacks.js";
import { eventFailed, explainUncertainty } from "../../dispatch/explain.js";
import { readinessOf } from "../../dispatch/record.js";
import { awaitHandler } from "../../dispatch/waiting.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { DispatchError } from "../../errors/dispatch.js";
import { printJson } from "../shared/terminal.js";
import { printRecord } from "./events.js";
import { type DispatchOptions, open } from "./open.js";

type CallbackOptions = DispatchOptions & Omit<Callback, "stage"> & { callback: Callback["stage"]; closePane?: boolean };

export async function bridge(options: CallbackOptions): Promise<void> {
  // The bridge's sandbox exemption names one registry. A second --config would let the caller choose the handler.
  if (process.argv.filter((word) => /^--config(?:=|$)/.test(word)).length > 1)
    throw new InvalidArgumentError("`event bridge` takes --config only once.");
  printJson(await bridgeHop(await open(options, "event bridge", true), { ...options, stage: options.callback }));
}

/** Accepts the hop, runs the handler if that is next, and sends what has come due. */
export async function callback(options: CallbackOptions): Promise<void> {
  const stage = options.callback;
  const dispatch = await open(options, `event ${stage}`, true);
  const eventId = await answerHop(dispatch, { ...options, stage });
  await awaitHandler(dispatch, eventId);
  if (eventId === undefined) printJson(readinessOf(dispatch.ledger.read(), dispatch.host.clock.now()) ?? {});
  else printRecord(dispatch, eventId);

  const submission = stage === "project-consume" && eventId !== undefined ? dispatch.require(eventId) : undefined;
  if (submission?.outcome?.status === "failed") throw eventFailed(submission);
  if (submission?.doubt) throw new DispatchError("delivery_unknown", `${explainUncertainty(submission)?.detail}`);
  if (options.closePane) await closeOwnPane(dispatch);
}
