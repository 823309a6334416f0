import { CONFIG_PATH, FILES, WORK } from "./site.js";

export const INTERVAL_MS = 2000;
export const MOST_SLOTS = 3;
export const RETRY = { max_attempts: 3, delay: "100ms", exit_codes: [7] };
export const BUDGET = { per_job: 1, per_day: 2.5 };

/** The second needs the first to have succeeded. */
const HOOKS = {
  after_run: [
    { type: "shell", command: "check", continue_on_error: false, timeout: 1000 },
    { type: "shell", command: "publish" },
  ],
  on_error: [{ type: "webhook", url: "http://127.0.0.1/unused" }],
};

const UNATTENDED = { retry: RETRY, backoff: { after: 2, delay: "300ms", max_delay: "1s" } };
const PUSH = { push: { type: "webhook" } };

/** Every program is told the version of the file that it was started from. */
function agentsOf(version, builderSlots) {
  const agent = (name, repository, max_concurrent, more) => ({
    name,
    working_directory: `${WORK}/${repository}`,
    instances: { max_concurrent },
    ...(more.runtime ? { model: `v${version}` } : { command: ["work", `v${version}`] }),
    ...more,
  });
  const minutely = { cron: "* * * * *", timezone: "UTC" };
  return {
    local: [
      agent("ticker", "api", 1, { retry: RETRY, schedules: { often: { interval: `${INTERVAL_MS}ms` } } }),
      agent("builder", "site", builderSlots, { timeout: "1s", schedules: { minutely } }),
      agent("publisher", "site", 1, { timeout: "1s", hooks: HOOKS }),
      agent("listener", "api", 2, { ...UNATTENDED, schedules: PUSH }),
      agent("spender", "api", MOST_SLOTS, { runtime: "cli", budget: BUDGET }),
    ],
    remote: [agent("traveller", "api", MOST_SLOTS, { ...UNATTENDED, runs_on: [], hooks: HOOKS, schedules: PUSH })],
  };
}

/** The fleet's config file, as its owner edits it during one run. */
export class ConfigFile {
  /** That of the last edit that was valid. */
  version = 0;
  isBroken = false;

  constructor({ hasCluster }) {
    this.hasCluster = hasCluster;
    this.edit(2);
  }

  edit(builderSlots) {
    const { local, remote } = agentsOf(++this.version, builderSlots);
    const cluster = { url: "nats://127.0.0.1:4222", unreachable_after: "2s" };
    const config = this.hasCluster ? { cluster, agents: [...local, ...remote] } : { agents: local };
    FILES.set(CONFIG_PATH, JSON.stringify({ webhooks: { enabled: true }, ...config }));
    this.isBroken = false;
  }

  spoil() {
    FILES.set(CONFIG_PATH, "agents: [");
    this.isBroken = true;
  }
}
