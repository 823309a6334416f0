import { expect } from "vitest";
import {
  claimHandler,
  doubtCallbacks,
  endHandler,
  holdSubmission,
  overrunHandler,
  refuseHandler,
} from "../../../src/commands/handlers.js";
import {
  acceptHop,
  doubtHops,
  dueComputerHop,
  dueProjectHops,
  reportPrompt,
  sendHop,
} from "../../../src/commands/hops.js";
import { reconcile, reconcileReadiness } from "../../../src/commands/reconcile.js";
import { adoptHome, adoptRegistry } from "../../../src/commands/registry.js";
import { reimportTask, submitTask } from "../../../src/commands/submission.js";
import { asFault } from "../../../src/errors/dispatch.js";
import { dispatchEvent } from "../../../src/events/dispatch.js";
import { dispatchProjection } from "../../../src/projections/dispatch.js";
import { evolveSubmission } from "../../../src/projections/submission.js";
import { processNumber } from "../../support/fleet-model.js";
import { REPAIRED, throughJson } from "../histories.js";
import { adoptionOf, BOOKKEEPING, IMPORTED_PAYLOAD, PROJECT_OF } from "./settings.js";

/** The real commands and projection, beside a model that knows only who was told what. */
export class World {
  state = dispatchProjection.initial();
  log = [];
  submissions = new Map();
  now = 0;
  generations = { computer: 0, p: 0, q: 0 };
  dead = new Set();
  /** The model: every prompt that was ever sent, and whether its nonce should still work. */
  prompts = [];
  /** By event id, the input that it was first submitted with. */
  inputs = new Map();

  constructor() {
    this.adopt({ version: 1 });
  }

  commit(decide) {
    let events = [];
    try {
      events = decide(this.state);
    } catch (error) {
      asFault(error);
    }
    for (const event of events) {
      dispatchProjection.evolve(this.state, dispatchEvent.parse(event), { at: "" });
      if (event.eventId)
        this.submissions.set(event.eventId, evolveSubmission(this.submissions.get(event.eventId), event, ""));
      this.log.push(event);
    }
    return events.length > 0;
  }

  roleOf = ({ stage, submission }) => (stage === "project-consume" ? submission.payload.project : "computer");
  generationOf = (target) => ({ terminal: "t", pid: this.generations[this.roleOf(target)] });
  recent = (pick) => this.prompts.at(-1 - pick);

  kill(isMeant) {
    for (const prompt of this.prompts.filter(isMeant)) prompt.isLive = false;
  }

  adopt({ version }) {
    const [isBusy, before] = [this.submissions.values().some(({ end }) => !end), this.state.active];
    const isAdopted = this.commit((state) => adoptRegistry(state, adoptionOf(version)));
    expect(isAdopted, "settings change only between events").toBe(!isBusy && before?.digest !== `d${version}`);
    this.commit((state) => adoptHome(state, `/home${version}`, version > 1));
  }

  submit({ id, input = "" }) {
    const [name, stored] = [{ project: PROJECT_OF[id], task: "t" }, this.submissions.get(id)?.payload];
    if (!stored) this.inputs.set(id, input);
    const command = { eventId: id, name, adoption: this.state.active, env: { A: input }, stored };
    this.commit((state) => submitTask(state, command, this.now));
  }

  /** The original program has the event `old`, and may go on with it after the import. */
  takeIn({ wasClaimed, isFinished }) {
    const outcome = isFinished ? { status: "failed" } : undefined;
    const standing = { payload: IMPORTED_PAYLOAD, createdAt: "", wasClaimed, outcome, isFinished };
    const event = { type: "task.imported", eventId: "old", ...standing };
    this.commit((state) => (this.submissions.has("old") ? reimportTask(state, event) : [event]));
    this.commit(() => [{ type: "import.completed", stamp: String(this.log.length), events: 1 }]);
  }

  /** Each is sent twice, as by two drivers that saw the same state. */
  pump() {
    this.commit((state) => [
      ...doubtHops(state, this.generationOf, this.now),
      ...doubtCallbacks(state, ({ pid }) => this.dead.has(pid)),
    ]);
    const due = [
      dueComputerHop(this.state, { generation: this.generationOf({}), rules: "" }) ?? [],
      dueProjectHops(this.state),
    ].flat();
    for (const target of [...due, ...due]) {
      const prompt = {
        target,
        id: target.submission?.eventId,
        nonceHash: `n${this.prompts.length}`,
        generation: this.generationOf(target),
        isLive: true,
      };
      if (!this.commit((state) => sendHop(state, { ...target, ...prompt, rules: "", timeoutMs: 10 }, this.now)))
        continue;
      if (target.stage === "ready") this.kill((other) => other.target.stage === "ready");
      else expect(this.prompts.filter((other) => other.isLive && other.id === prompt.id)).toEqual([]);
      this.prompts.push(prompt);
    }
  }

  answer({ pick, prompt = this.recent(pick), wrong }) {
    if (!prompt) return;
    const { target, nonceHash, generation: sentTo } = prompt;
    const generation = this.generationOf(target);
    const process = processNumber(this.prompts.indexOf(prompt));
    const stage = wrong === "stage" ? (target.stage === "ready" ? "consume" : "ready") : target.stage;
    const isAccepted = this.commit((state) =>
      acceptHop(state, { stage, nonceHash: wrong === "nonce" ? "other" : nonceHash, generation, process }),
    );
    expect(isAccepted).toBe(prompt.isLive && !wrong && generation.pid === sentTo.pid);
    if (isAccepted) prompt.isLive = false;
  }

  report({ pick, typed }) {
    const prompt = this.recent(pick);
    if (this.commit((state) => reportPrompt(state, prompt?.nonceHash, { typed, fault: "f" })) && !typed)
      prompt.isLive = false;
  }

  /** Any callback that has not died may try, however stale. */
  claim({ id, canStart = true }) {
    for (const [pid, prompt] of this.prompts.entries()) {
      if (prompt.id !== id || this.dead.has(pid)) continue;
      const self = processNumber(pid);
      const claim = { type: "handler.claimed", eventId: id, runId: "r", folder: "/", process: self };
      this.commit((state) => (canStart ? claimHandler(state, claim, self) : refuseHandler(state, id, "missing", self)));
    }
  }

  end({ id, status }) {
    this.commit((state) => endHandler(state, id, status && { status }));
  }

  hold({ id }) {
    this.commit((state) =>
      holdSubmission(state, { type: "task.held", eventId: id, reason: "workspace_occupied", detail: "d" }),
    );
  }

  overrun({ id }) {
    this.commit((state) => overrunHandler(state, id));
  }

  verify({ id }) {
    if (this.submissions.get(id)?.end)
      this.commit(() => [{ type: "task.verified", eventId: id, passed: true, result: {} }]);
  }

  keepBooks({ pick }) {
    this.commit(() => [BOOKKEEPING[pick]]);
  }

  /** It forgets the readiness hop, and puts every unfinished event in doubt. */
  repair({ isDue }) {
    if (!isDue) return;
    const doubt = (eventId) => ({ type: "task.doubted", eventId, reason: "ledger_repaired" });
    this.commit(({ unfinished }) => [REPAIRED, ...unfinished.keys().map(doubt)]);
    this.kill(({ target }) => target.stage === "ready");
  }

  crash({ pick }) {
    this.dead.add(this.prompts.length - 1 - pick);
  }

  replace({ role }) {
    this.generations[role]++;
  }

  wait() {
    this.now += 10;
  }

  reconcile({ id, decision }) {
    const submission = this.submissions.get(id);
    if (submission && this.commit(() => reconcile(submission, { decision, reason: "r" }, false)))
      this.kill((prompt) => prompt.id === id);
  }

  resendReadiness() {
    this.commit((state) => reconcileReadiness(state, "r"));
    this.kill(({ target }) => target.stage === "ready");
  }

  restart() {
    this.state = dispatchProjection.restore(throughJson(dispatchProjection.save(this.state)));
  }

  /** Everyone does their part once. */
  cooperate() {
    this.pump();
    for (const prompt of this.prompts.filter(({ isLive }) => isLive)) this.answer({ prompt });
    for (const id of this.submissions.keys()) this.end({ id, status: "completed" });
    for (const id of this.submissions.keys()) this.claim({ id });
  }
}
