import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { systemHost } from "../../src/adapters/host.js";
import { PlainReader } from "../support/plain-reader.js";

const BINS = resolve(import.meta.dirname, "../../dist/bin");

/** Each program's first act is to add its id to one file, which is the ground truth. */
const program = (idVariable, seconds) => ["sh", "-c", `echo "$${idVariable}" >> "$HOME/runs"; sleep ${seconds}`];

const agent = (name, repository, seconds, more) => ({
  name,
  command: program("HERDBOOK_JOB_ID", seconds),
  working_directory: `Work/${repository}`,
  instances: { max_concurrent: 2 },
  ...more,
});

const FLEET = {
  agents: [
    agent("ticker", "api", 0.1, { schedules: { often: { interval: "1s" }, minutely: { cron: "* * * * *" } } }),
    agent("quick", "api", 0.05),
    agent("slow", "site", 1),
  ],
};

const project = (id) => ({
  enabled: true,
  path: id,
  orchestrator: { key: id, kind: "builtin" },
  tasks: { chore: { entrypoint: program("HERDR_DISPATCH_EVENT_ID", 0.1), scope: "A chore." } },
});

const REGISTRY = {
  version: 1,
  computer: { id: "desk", mode: "standalone", timezone: "UTC", orchestrator: { kind: "builtin" } },
  projects: { docs: project("docs"), blog: project("blog") },
};

/** A throwaway home with a fleet and a dispatch registry, and the built bins at work in it. */
export class World {
  home = realpathSync(mkdtempSync(join(tmpdir(), "herdbook-soak-")));
  ledgers = {
    fleet: join(this.home, ".herdctl/ledger.jsonl"),
    claims: join(this.home, ".local/state/herdbook/claims/ledger.jsonl"),
    dispatch: join(this.home, ".config/herdr-dispatchd/ledger.jsonl"),
  };
  /** The commands that are running, by pid. */
  children = new Map();
  #isClosed = false;
  #readers = { fleet: new PlainReader(), claims: new PlainReader(), dispatch: new PlainReader() };

  constructor() {
    this.#write("herdctl.yaml", JSON.stringify(FLEET));
    this.#write("Work/projects.yaml", JSON.stringify(REGISTRY));
    for (const name of ["api", "site", "docs", "blog"]) this.#write(`Work/${name}/.git/HEAD`, "ref: refs/heads/main\n");
  }

  /** Gives what it printed as `answer`, if that is whole. It may have been killed after printing. */
  async run(command) {
    if (this.#isClosed) throw new Error("The world is closed");
    const [bin, ...words] = command.split(" ");
    const env = { PATH: process.env.PATH, HOME: this.home, TZ: "UTC" };
    const options = { cwd: this.home, env, stdio: ["ignore", "pipe", "pipe"] };
    const child = spawn(process.execPath, [join(BINS, `${bin}.cjs`), ...words], options);
    const exited = once(child, "exit").finally(() => this.children.delete(child.pid));
    this.children.set(child.pid, { name: words[0] === "event" ? bin : `${bin} ${words[0]}`, exited });
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), exited]);
    return { answer: parseIfWhole(stdout), stderr };
  }

  /** The commands and all that they started, found by the HOME that only they have. */
  processes() {
    const { processes } = systemHost;
    return processes.family({ ...processes.self, pid: -1 }, `HOME=${this.home}`);
  }

  read(name) {
    const path = this.ledgers[name];
    return existsSync(path) ? this.#readers[name].read(readFileSync(path)) : this.#readers[name];
  }

  /** From the first byte, in case what was read earlier has changed. */
  readAnew(name) {
    this.#readers[name] = new PlainReader();
    return this.read(name);
  }

  events(name) {
    return this.read(name).entries.flatMap(({ commit }) => commit.events);
  }

  get runs() {
    const path = join(this.home, "runs");
    return existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
  }

  /** Ends all of its processes, and starts no more. */
  async close() {
    this.#isClosed = true;
    for (let left = this.processes(); left.length > 0; left = this.processes()) {
      for (const { pid } of left) systemHost.processes.signal(pid, "SIGKILL");
      await setImmediate();
    }
  }

  remove() {
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  #write(name, content) {
    mkdirSync(dirname(join(this.home, name)), { recursive: true });
    writeFileSync(join(this.home, name), content);
  }
}

function parseIfWhole(json) {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
