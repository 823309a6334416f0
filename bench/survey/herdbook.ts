import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run, type Service, scratch, serve, wordsOf } from "../processes.js";
import { commitTo, loseJobWithItem, restoreSession } from "../worlds/staging.js";
import type { World } from "../worlds/world.js";
import { type Case, commandCase, type Steps } from "./case.js";

/** The state of the fleet has every agent, and nearly every command loads it. */
const row = (line: string, steps: Steps = {}) =>
  commandCase(`herdbook ${line}`, { ...steps, reads: ["agents", ...(steps.reads ?? [])] });

const inEmptyFolder: Steps = { place: ({ env }) => ({ cwd: mkdtempSync(join(scratch, "empty-")), env }) };
const switching = (how: string) => (world: World) => run(world, `herdbook schedules ${how} instant/check`);

let supervisor: Service | undefined;
const whileRunning: Steps = {
  async before(world) {
    supervisor = await serve(world, wordsOf("herdbook start"), /^Started/);
  },
  after: () => supervisor?.stop(),
};

let original = "";
const configOf = ({ cwd }: World) => join(cwd, "herdctl.yaml");
/** The config gets these lines for the one run. */
const withConfig = (lines: () => string): Steps => ({
  before(world) {
    original = readFileSync(configOf(world), "utf8");
    writeFileSync(configOf(world), original + lines());
  },
  after: (world) => writeFileSync(configOf(world), original),
});

export const herdbookCases = (natsUrl: string): Case[] => [
  commandCase("herdbook --version"),
  commandCase("herdbook --help"),
  commandCase("herdbook completion bash"),
  commandCase("herdbook init", inEmptyFolder),
  commandCase("herdbook init fleet", inEmptyFolder),
  row(
    "init agent NEW",
    withConfig(() => ""),
  ),
  commandCase("herdbook reset", {
    place({ env }) {
      const place = { cwd: mkdtempSync(join(scratch, "used-")), env };
      for (const line of ["herdbook init", "herdbook trigger hello"]) run(place, line);
      return place;
    },
  }),
  row("config validate"),
  row("config show"),
  commandCase("herdbook config schema"),
  row("status"),
  row("status chat"),
  row("status --json"),
  row("status --at 30m"),
  row("agent list"),
  row("agent info chat"),
  row("schedules"),
  row("schedules disable instant/check", { after: switching("enable") }),
  row("schedules enable instant/check", { before: switching("disable") }),
  row("jobs"),
  row("jobs --status failed"),
  row("jobs --before OLD_JOB"),
  row("jobs --before OLD_JOB --status failed"),
  row("job CHAT_JOB"),
  row("job CHAT_JOB --logs", { reads: ["logBytes"] }),
  row("job LOUD_JOB --logs", { reads: ["logBytes"] }),
  row("logs"),
  row("logs chat"),
  row("logs --job LOUD_JOB"),
  row("usage", { reads: ["events"] }),
  row("usage --days 90", { reads: ["events"] }),
  row("history"),
  row("history --job OLD_JOB"),
  row("history --all", { reads: ["events"] }),
  row("why OLD_JOB"),
  row("why instant/check"),
  row("replay", { reads: ["events"] }),
  row("doctor", { reads: ["events"] }),
  row("fixture capture ../NEW", {
    reads: ["events", "transcripts"],
    after: ({ home }, fresh) => rmSync(join(home, fresh), { recursive: true }),
  }),
  row("sessions", { reads: ["transcripts"] }),
  row("sessions show SESSION"),
  row("sessions rename SESSION NEW"),
  row("sessions resume SESSION"),
  row("sessions delete SESSION", { after: restoreSession }),
  row("items"),
  row("items release NEW", { before: loseJobWithItem }),
  row("items close NEW", { before: loseJobWithItem }),
  row("trigger instant"),
  row("fork OLD_JOB"),
  row("cancel NEW_JOB", { starts: "held" }),
  row("prune --older-than 1d --dry-run", { reads: ["events"] }),
  row("start", { until: /^Started/ }),
  row("reload", whileRunning),
  row("stop", whileRunning),
  row("web --port 0", { until: /http:/ }),
  row("worker --name NEW", {
    until: /^Worker/,
    ...withConfig(() => `cluster: { url: "${natsUrl}" }\n`),
  }),
  row("workers"),
  row("workers forget NEW", {
    before: (world, worker) =>
      commitTo(world, [
        {
          type: "worker.joined",
          worker,
          home: worker,
          host: "attic",
          version: "0.1.0",
          labels: [],
          slots: 1,
          isDraining: false,
        },
        { type: "worker.left", worker, reason: "unreachable" },
      ]),
  }),
  row("service install"),
  row("service uninstall", { before: (world) => run(world, "herdbook service install") }),
];
