import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { FleetManager } from "../../src/index.js";

export const ROOT = resolve(import.meta.dirname, "../..");
export const HERDBOOK = join(ROOT, "dist/bin/herdbook.cjs");

/** Runs until the test writes the file `go`, so that no test depends on how long anything takes. */
export const HELD = [
  "sh",
  "-c",
  'echo "$HERDBOOK_JOB_ID" >> starts; echo waiting; until [ -e go ]; do sleep 0.02; done; echo released',
];

export function tempDirectory() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "herdbook-")));
  onTestFinished(() => rmSync(path, { recursive: true, force: true, maxRetries: 10 }));
  return path;
}

export const isAlive = (pid) => systemHost.processes.identify(pid) !== undefined;

/** A folder with a fleet in it. Whatever a test starts there is ended with the test. */
export function sandbox(config?, { env: extraEnv = {} } = {}) {
  const dir = tempDirectory();
  const stateDir = join(dir, ".herdctl");
  const env = { PATH: process.env.PATH, HOME: join(dir, "home"), TZ: "UTC", ...extraEnv };
  const children = [];
  const managers = [];

  const box = {
    dir,
    stateDir,
    env,
    logged: [],
    path: (...parts) => join(dir, ...parts),
    exists: (name) => existsSync(join(dir, name)),
    read: (name) => readFileSync(join(dir, name), "utf8"),
    lines: (name) => (box.exists(name) ? box.read(name).split("\n").filter(Boolean) : []),
    write(name, content: unknown = "", mode?) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      const isRaw = typeof content === "string" || Buffer.isBuffer(content);
      writeFileSync(join(dir, name), isRaw ? content : JSON.stringify(content, undefined, 1), { mode });
    },

    cli: (args, options?) => box.run(HERDBOOK, args, options),
    run(bin, args, options = {}) {
      const words = typeof args === "string" ? args.split(" ") : args;
      const stdin = "input" in options ? {} : { stdin: "ignore" };
      const child = execa(process.execPath, [bin, ...words], {
        cwd: dir,
        env,
        extendEnv: false,
        reject: false,
        // Otherwise `kill()` is followed by SIGKILL after 5 s, which a busy machine can need for a clean stop.
        forceKillAfterDelay: false,
        ...stdin,
        ...options,
      });
      children.push(child);
      child.seen = "";
      for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => (child.seen += chunk));
      return child;
    },
    async json(args) {
      const { stdout, stderr } = await box.cli(`${args} --json`);
      expect(stdout, stderr).not.toBe("");
      return JSON.parse(stdout);
    },
    /** Resolves with a wrapper, since the process itself is a promise of its end. */
    async supervise(args = "start") {
      const child = box.cli(args);
      await expect.poll(() => child.seen).toContain("Started ");
      return { child };
    },

    newManager(options = {}, Manager = FleetManager) {
      const log = (message) => box.logged.push(message);
      const logger = { debug() {}, info: log, warn: log, error: log };
      const manager = new Manager({ configPath: dir, stateDir, logger, env, ...options });
      managers.push(manager);
      return manager;
    },
    async manager(options = {}) {
      const manager = box.newManager(options);
      await manager.initialize();
      return manager;
    },

    /** Read without the product's own reader. */
    events(type?) {
      const commits = box.lines(".herdctl/ledger.jsonl").flatMap((line) => {
        try {
          return JSON.parse(line);
        } catch {
          return [];
        }
      });
      const events = commits.flatMap(({ events, seq, at }) => events.map((event) => ({ ...event, seq, at })));
      return events.filter((event) => !type || event.type === type);
    },
    async event(type, index = 0) {
      await expect.poll(() => box.events(type).length, { message: `event ${type}` }).toBeGreaterThan(index);
      return box.events(type)[index];
    },
  };

  onTestFinished(async () => {
    await Promise.allSettled(
      managers.map((manager) => manager.stop({ timeout: 0, cancelOnTimeout: true, cancelTimeout: 0 })),
    );
    for (const child of children) child.kill("SIGKILL");
    await Promise.all(children);
    const { processes } = systemHost;
    const killFamily = (wrapper, jobId) => {
      for (const { pid } of processes.family(wrapper, `HERDBOOK_JOB_ID=${jobId}`)) processes.signal(pid, "SIGKILL");
    };
    for (const { type, watcher, process: wrapper, jobId } of box.events()) {
      if (type === "job.adopted" && watcher.pid !== process.pid && processes.liveness(watcher) === "alive") {
        processes.signal(watcher.pid, "SIGKILL");
      }
      // The last move of an issue's labels waits an hour for its mock to come back.
      if (type === "hook.started" && processes.liveness(wrapper) === "alive") killFamily(wrapper, jobId);
      const isUnfinished = type === "job.started" && wrapper && !box.lines(`.herdctl/jobs/${jobId}/exit`)[0]?.trim();
      if (isUnfinished) killFamily(wrapper, jobId);
    }
    // A detached watcher is in no ledger, and could write into the folder while it is removed.
    const killStragglers = () =>
      processes
        .family({ ...processes.self, pid: -1 }, `HOME=${join(dir, "home")}`)
        .map(({ pid }) => processes.signal(pid, "SIGKILL"));
    while (killStragglers().length > 0) await setImmediate();
  });

  mkdirSync(env.HOME, { recursive: true });
  if (config !== undefined) box.write("herdctl.yaml", config);
  return box;
}

/** Every event of these names, in order, as `[name, payload]`. */
export function record(manager, ...names) {
  const seen = [];
  for (const name of names) manager.on(name, (payload) => seen.push([name, payload]));
  return seen;
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
