import * as fc from "fast-check";
import { expect, test } from "vitest";
import { freeze } from "../../src/commands/freeze.js";
import { claimHandler, doubtCallbacks, endHandler, refuseHandler } from "../../src/commands/handlers.js";
import {
  acceptHop,
  doubtHops,
  dueComputerHop,
  dueProjectHops,
  reportPrompt,
  sendHop,
} from "../../src/commands/hops.js";
import { reconcile } from "../../src/commands/reconcile.js";
import { asFault } from "../../src/errors/dispatch.js";
import { dispatchEvent } from "../../src/events/dispatch.js";
import { dispatchProjection } from "../../src/projections/dispatch.js";
import { evolveSubmission } from "../../src/projections/submission.js";
import { processNumber } from "../support/fleet-model.js";

const definition = { entrypoint: ["x"], scope: "s", timeout_seconds: 1, same_day: false, input_env: ["A"] };
const projectOf = (id) => ({
  id,
  role: { name: id, kind: "codex", cwd: `/${id}`, args: [] },
  tasks: { t: definition },
});
const adoption = {
  digest: "d",
  registry: { computerId: "c", timezone: "UTC", paths: { workspace: "/" }, projects: ["p", "q"].map(projectOf) },
};
const PROJECT_OF = { a: "p", b: "p", c: "q", d: "q", freshP: "p", freshQ: "q" };
const PAYLOADS = Object.fromEntries(
  ["p", "q"].map((project) => [project, freeze(adoption, { project, task: "t" }, {}, 0)]),
);

/** The real commands and projection, beside a model that knows only who was told what. */
class World {
  state = dispatchProjection.initial();
  log = [];
  submissions = new Map();
  now = 0;
  generations = { computer: 0, p: 0, q: 0 };
  dead = new Set();
  /** The model: every prompt that was ever sent, and whether its nonce should still work. */
  prompts = [];
  frozen = new Map();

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

  submit({ id, input = "" }) {
    const payload = { ...PAYLOADS[PROJECT_OF[id]], trigger_env: { A: input } };
    if (!this.frozen.has(id)) this.frozen.set(id, payload);
    this.commit(() => (this.submissions.has(id) ? [] : [{ type: "task.submitted", eventId: id, payload }]));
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
    this.commit(() => [{ type: "readiness.reconciled", reason: "r" }]);
    this.kill(({ target }) => target.stage === "ready");
  }

  restart() {
    this.state = dispatchProjection.restore(JSON.parse(JSON.stringify(dispatchProjection.save(this.state))));
  }

  /** Everyone does their part once. */
  cooperate() {
    this.pump();
    for (const prompt of this.prompts.filter(({ isLive }) => isLive)) this.answer({ prompt });
    for (const id of this.submissions.keys()) this.end({ id, status: "completed" });
    for (const id of this.submissions.keys()) this.claim({ id });
  }
}

const id = fc.constantFrom("a", "b", "c", "d");
const pick = fc.nat(4);
const step = (type, fields = {}, weight = 1) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const histories = fc.array(
  fc.oneof(
    step("submit", { id, input: fc.string() }, 3),
    step("pump", {}, 6),
    step("cooperate", {}, 5),
    step("answer", { pick, wrong: fc.constantFrom(undefined, undefined, undefined, "nonce", "stage") }, 6),
    step("report", { pick, typed: fc.boolean() }, 2),
    step("claim", { id, canStart: fc.nat(4).map(Boolean) }, 3),
    step("end", { id, status: fc.constantFrom("completed", "failed", undefined) }, 3),
    step("crash", { pick }),
    step("replace", { role: fc.constantFrom("computer", "p", "q") }),
    step("wait"),
    step("reconcile", { id, decision: fc.constantFrom("resend", "resend", "resend", "drop", "completed") }, 2),
    step("resendReadiness"),
    step("restart"),
  ),
  { minLength: 40, maxLength: 120 },
);

test("under any order of submits, callbacks, replacements, crashes and reconciles", async () => {
  const reached = new Set();
  await fc.assert(
    fc.property(histories, (history) => {
      const world = new World();
      for (const action of history) {
        world[action.type](action);
        const running = [...world.state.unfinished.values()]
          .filter(({ claim, outcome }) => claim && !outcome)
          .map(({ payload }) => payload.project);
        expect(new Set(running).size, "one handler for each project").toBe(running.length);
      }
      for (const [id, { payload, end }] of world.submissions) {
        const events = world.log.filter(({ eventId }) => eventId === id);
        const told = events.map(({ type, stage, decision }) => [type, stage ?? decision].join(" ").trim());
        expect(told.filter((line) => line === "handler.claimed").length, "claims").toBeLessThanOrEqual(1);
        expect(payload, "frozen").toEqual(world.frozen.get(id));
        if (end?.status === "completed" && !told.includes("task.reconciled completed")) {
          expect(told.join()).toMatch(
            /accepted consume.*accepted project-consume,handler.claimed,handler.ended.*accepted computer-complete$/,
          );
        }
        for (const line of told) reached.add(line);
      }

      for (const id of [...world.state.unfinished.keys()]) world.reconcile({ id, decision: "drop" });
      world.resendReadiness();
      for (const id of ["freshP", "freshQ"]) world.submit({ id });
      for (let round = 0; round < 10; round++) world.cooperate();
      expect(
        ["freshP", "freshQ"].map((id) => world.submissions.get(id).end?.status),
        "free after a reconcile",
      ).toEqual(["completed", "completed"]);
    }),
    { numRuns: 300 },
  );
  // Or the histories would be too tame to show anything.
  for (const line of [
    "hop.accepted computer-complete",
    "hop.doubted project-consume",
    "hop.refused consume",
    "task.doubted",
    "task.reconciled resend",
  ])
    expect(reached).toContain(line);
});
