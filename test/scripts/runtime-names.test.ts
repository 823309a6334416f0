import { expect, test } from "vitest";
import { runtimeNameFaults } from "../../scripts/runtime-names.js";

const faultsIn = (text, path = "jobs/a.ts") => runtimeNameFaults([{ path, text }]);

test.each([
  'agent.runtime === "codex"',
  'runtime !==\n  "command"',
  "'sdk' == job?.start.runtime",
  '(settings.runtime ?? DEFAULT_RUNTIME) === "cli"',
  "ownRuntime === DEFAULT_RUNTIME",
  "switch (start.runtime) {",
  '["sdk", "cli"].includes(runtime)',
  "/^c/.test(agent.runtime)",
  'agent.runtime.startsWith("c")',
  "{ sdk: 1, cli: 2 }[runtime]",
  "LABELS[agent.runtime]",
  "PROGRAMS.sdk.findTranscript",
  'CAPABILITIES["codex"]',
])("%j is a fault outside the runtimes, and not in them", (code) => {
  expect(faultsIn(`// A comment\n${code}`)).toEqual([expect.stringMatching(/^src\/jobs\/a\.ts:2: .* runtime's name/s)]);
  expect(faultsIn(code, "runtimes/claude/a.ts")).toEqual([]);
  expect(faultsIn(code, "events/runtime.ts")).toEqual([]);
});

test.each([
  "CAPABILITIES[agent.runtime].hasSessions",
  "PROGRAMS[runtime].invoke(request)",
  "before.runtime !== after.runtime",
  "agent.runtime === undefined",
  'source.type === "command"',
  'role.kind === "codex"',
  "const [runtime] = row; return [runtime];",
])("%j is no fault", (code) => {
  expect(faultsIn(code)).toEqual([]);
});
