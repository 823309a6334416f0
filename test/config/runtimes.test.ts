import { expect, test } from "vitest";
import { loadFleet } from "../../src/config/load.js";
import { unenforceableRestriction } from "../../src/config/restrictions.js";
import { describeProblem } from "../../src/errors/config.js";
import { CAPABILITIES, RUNTIMES } from "../../src/events/runtime.js";
import { PROGRAMS } from "../../src/runtimes/programs.js";
import { sandbox } from "../support/sandbox.js";

async function load(runtime, settings, fleet = {}) {
  const command = CAPABILITIES[runtime].runsCommand ? { command: ["true"] } : {};
  const box = sandbox({ ...fleet, agents: [{ name: "a", runtime, ...command, ...settings }] });
  return (await loadFleet(box.dir, box.env)).config;
}

test.each(RUNTIMES)("the program of %s has what its capabilities promise", (runtime) => {
  const { hasModel, hasSessions, listsSessions, reportsCost, containerFolder } = CAPABILITIES[runtime];
  const { loginVariables, findTranscript, protocol, container } = PROGRAMS[runtime];
  // Without login variables, the fleet's tokens would not be withheld from the model.
  expect(loginVariables !== undefined).toBe(hasModel);
  expect(findTranscript !== undefined).toBe(hasSessions);
  expect(container?.transcripts !== undefined).toBe(containerFolder !== undefined);
  if (hasSessions || reportsCost) expect(protocol).toBeDefined();
  if (listsSessions) expect(hasSessions).toBe(true);
});

test.each([
  [{ tools: ["Read"] }, {}, ["codex", "command"]],
  [{ denied_tools: ["Bash"] }, {}, ["codex", "command"]],
  [{ permission_mode: "plan" }, {}, ["command"]],
  [{ permission_mode: "delegate" }, {}, ["sdk", "cli", "codex"]],
  [{ budget: { per_job: 1 } }, {}, ["codex", "command"]],
  [{}, { budget: { per_day: 1 } }, ["codex"]],
  [{ budget: "off", tools: [] }, { budget: { per_day: 1 } }, []],
])("%j in a fleet with %j stops the jobs of %j", async (settings, fleet, refused) => {
  for (const runtime of ["sdk", "cli", "codex", "command"]) {
    const config = await load(runtime, settings, fleet);
    const restriction = unenforceableRestriction(config.agents[0], config.fleet);
    expect(restriction !== undefined, runtime).toBe(refused.includes(runtime));
  }
});

test.each([
  ["sdk", []],
  ["codex", ["max_turns", "session.max_turns", "setting_sources"]],
  ["command", ["max_turns", "model", "schedules.s.resume_session", "session"]],
])("an agent on %s is warned of %j", async (runtime, keys) => {
  const schedules = { s: { interval: "1h", resume_session: true } };
  const settings = { model: "m", max_turns: 1, session: { max_turns: 1 }, schedules };
  // Defaults may be meant for other agents, so they are reported only where there is a model.
  const { warnings } = await load(runtime, settings, { defaults: { setting_sources: ["user"] } });
  const unused = warnings.flatMap((warning) => /(\S+): has no effect/.exec(describeProblem(warning))?.[1] ?? []);
  expect(unused.map((key) => key.replace(/^(?:agents\[0\]|agents\.0|defaults)\./, "")).sort()).toEqual(keys);
});
