import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { FakeHerdr } from "./fake-herdr.js";
import { withFleet } from "./occupancy.js";
import { ROOT } from "./sandbox.js";

export const DISPATCH = join(ROOT, "dist/bin/herdr-dispatch.cjs");
export const STATE = "home/.config/herdr-dispatchd";
export const CONFIG = "home/Work/projects.yaml";

export const shell = (script, more = {}) => ({ entrypoint: ["sh", "-c", script], scope: "A test.", ...more });
const NOTE_RUN = 'echo "$HERDR_DISPATCH_EVENT_ID" >> runs';

const TASKS = {
  note: shell(NOTE_RUN),
  /** Runs until the test writes the file `go`. */
  held: shell(`${NOTE_RUN}; until [ -e go ]; do sleep 0.02; done`),
};

/** A Computer home at the default place, with the projects `site` and `docs`. */
export function computer({ kind = "builtin", tasks = {} } = {}) {
  const box = withFleet();
  const project = (id) => {
    box.write(`home/Work/${id}/.git/HEAD`, "ref: refs/heads/main\n");
    return { enabled: true, path: id, orchestrator: { key: id, kind }, tasks: structuredClone({ ...TASKS, ...tasks }) };
  };
  const config = {
    version: 1,
    computer: { id: "desk", mode: "standalone", timezone: "UTC", orchestrator: { kind } },
    runtime: {},
    projects: { site: project("site"), docs: project("docs") },
  };
  for (const folder of ["", "site/", "docs/"])
    for (const name of ["AGENTS.md", "README.md"]) box.write(`home/Work/${folder}${name}`, "Rules");
  box.write(CONFIG, config);

  const dispatch = (args, env = {}, options = {}) =>
    box.run(DISPATCH, args, { env: { ...box.env, ...env }, ...options });
  const ledger = (type?) =>
    box
      .lines(`${STATE}/ledger.jsonl`)
      .flatMap((line) => (line.endsWith('"}') ? JSON.parse(line).events : []))
      .filter((event) => !type || event.type === type);

  const pc = Object.assign(box, {
    dispatch,
    fleetEvent: box.event,
    ledger,
    edit(change) {
      change(config);
      box.write(CONFIG, config);
    },
    /** What it printed, with the exit status and the error's code beside it. */
    async call(args, env?, options?) {
      const { stdout, stderr, exitCode } = await dispatch(args, env, options);
      return { ...(stdout && JSON.parse(stdout)), exitCode, stderr, code: /^([a-z_]+): /m.exec(stderr)?.[1] };
    },
    submit: (id, task = "note", more = "--wait", env?) => {
      const [name, project = "site"] = task.split("/").reverse();
      return pc.call(`event submit --project ${project} --task ${name} --event-id ${id} ${more}`.trim(), env);
    },
    event: (id) => pc.call(`event status --event-id ${id}`),
    reconcile: (id, decision, more = "") =>
      pc.call(`event reconcile --event-id ${id} --confirmed --decision ${decision} --reason inspected ${more}`.trim()),
    runs: (project = "site") => box.lines(`home/Work/${project}/runs`),
    release: (project = "site") => box.write(`home/Work/${project}/go`),
    async logged(type, count = 1) {
      await expect.poll(() => ledger(type).length, { message: type }).toBeGreaterThanOrEqual(count);
      return ledger(type)[count - 1];
    },
  });
  return pc;
}

/** The same with Codex roles in a fake Herdr. They are started, unless the test wants to do that. */
export async function herdrComputer({ tasks = {}, isStarted = true, edit = (_config) => {} } = {}) {
  const pc = computer({ kind: "codex", tasks });
  pc.edit(edit);
  const herdr = await new FakeHerdr(pc.env).listen();
  onTestFinished(() => herdr.close());
  if (isStarted) expect(await pc.call("start")).toMatchObject({ success: true, stderr: "" });
  const sent = (stage) => herdr.prompts.filter((prompt) => prompt.stage === stage);
  const prompted = async (stage, count = 1) => {
    await expect.poll(() => sent(stage).length, { message: stage }).toBeGreaterThanOrEqual(count);
    return sent(stage)[count - 1];
  };
  /** The first prompt of this stage meets this fate. */
  const firstOf = (stage, fate) => {
    let isSpent = false;
    herdr.onPrompt = (prompt) => {
      if (prompt.stage !== stage || isSpent) return "obey";
      isSpent = true;
      return fate;
    };
  };
  return { pc, herdr, sent, prompted, firstOf };
}
