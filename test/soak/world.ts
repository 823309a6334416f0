import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { systemHost } from "../../src/adapters/host.js";
import { NATS, startNats } from "../support/nats.js";
import { PlainReader } from "../support/plain-reader.js";
import { CLAUDE, fleetConfig, REGISTRY, WEBHOOK_SECRET, WORKERS } from "./config.js";

const BINS = resolve(import.meta.dirname, "../../dist/bin");

/** A throwaway home with a fleet and a dispatch registry, and the built bins at work in it. */
export class World {
  home = realpathSync(mkdtempSync(join(tmpdir(), "herdbook-soak-")));
  ledgers = {
    fleet: join(this.home, ".herdctl/ledger.jsonl"),
    claims: join(this.home, ".local/state/herdbook/claims/ledger.jsonl"),
    dispatch: join(this.home, ".config/herdr-dispatchd/ledger.jsonl"),
    ...Object.fromEntries(WORKERS.map((name) => [name, join(this.home, `.herdctl/workers/${name}/ledger.jsonl`)])),
  };
  /** The commands that are running, by pid. */
  children = new Map();
  #isClosed = false;
  #readers = Object.fromEntries(Object.keys(this.ledgers).map((name) => [name, new PlainReader()]));
  /** It has another HOME, and so is never killed. */
  #nats;

  constructor() {
    this.configure(1);
    this.#write("bin/claude", CLAUDE, 0o755);
    this.#write("Work/projects.yaml", JSON.stringify(REGISTRY));
    for (const name of ["api", "site", "docs", "blog"]) this.#write(`Work/${name}/.git/HEAD`, "ref: refs/heads/main\n");
  }

  get hasCluster() {
    return this.#nats !== undefined;
  }

  /** Where nats-server is not installed, the fleet has no workers. */
  async startCluster() {
    if (!NATS) return;
    this.#nats = await startNats(this.home);
    this.configure(1);
  }

  configure(version) {
    this.#write("herdctl.draft", JSON.stringify(fleetConfig(version, this.#nats?.port)));
    renameSync(join(this.home, "herdctl.draft"), join(this.home, "herdctl.yaml"));
  }

  /** Gives what it printed as `answer`, if that is whole. It may have been killed after printing. */
  async run(command) {
    if (this.#isClosed) throw new Error("The world is closed");
    const [bin, ...words] = command.split(" ");
    const PATH = `${this.home}/bin:${process.env.PATH}`;
    const env = { PATH, HOME: this.home, TZ: "UTC", HERDBOOK_WEBHOOK_SECRET: WEBHOOK_SECRET };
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

  /** Each program that has run, with its `id` and perhaps the `version` of the config that it was started from. */
  get runs() {
    const path = join(this.home, "runs");
    const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
    return lines.map((line) => line.split(" ")).map(([id, version]) => ({ id, version: Number(version) }));
  }

  /** Ends all of its processes, and starts no more. */
  async close() {
    this.#isClosed = true;
    for (let left = this.processes(); left.length > 0; left = this.processes()) {
      for (const { pid } of left) systemHost.processes.signal(pid, "SIGKILL");
      await setImmediate();
    }
    await this.#nats?.kill();
  }

  remove() {
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  #write(name, content, mode = 0o644) {
    mkdirSync(dirname(join(this.home, name)), { recursive: true });
    writeFileSync(join(this.home, name), content, { mode });
  }
}

function parseIfWhole(json) {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
