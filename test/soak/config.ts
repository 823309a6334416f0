export const WORKERS = ["north", "south"];
export const WEBHOOK_SECRET = "made-up";
export const RETRY = { max_attempts: 2, delay: "50ms", exit_codes: [7] };
export const [CHECK, PUBLISH] = ["after_run[0]", "after_run[1]"];

/** Each program's first act is to add its id to one file, which is the ground truth. */
const noting = (words) => `echo "${words}" >> "$HOME/runs"`;

/** The first hook fails for the jobs whose ids end in a digit, and the second must then be skipped. */
const HOOKS = {
  after_run: [
    {
      type: "shell",
      command: `${noting(`$HERDBOOK_JOB_ID/${CHECK}`)}; sleep 0.1; case $HERDBOOK_JOB_ID in *[0-9]) exit 1; esac`,
      continue_on_error: false,
    },
    { type: "shell", command: noting(`$HERDBOOK_JOB_ID/${PUBLISH}`) },
  ],
};
export const failsItsCheck = (jobId) => /\d$/.test(jobId);

/** A stand-in for Claude Code, which spends a dollar. */
export const CLAUDE = `#!/bin/sh
${noting("$HERDBOOK_JOB_ID")}; sleep 0.1
echo '${JSON.stringify({ type: "result", subtype: "success", total_cost_usd: 1 })}'
`;

/** It is about noon there, so no run meets the midnight at which a budget begins again. */
const HOURS_WEST = new Date().getUTCHours() - 12;
const NOON_ZONE = `Etc/GMT${HOURS_WEST < 0 ? "" : "+"}${HOURS_WEST}`;

/** Version N allows N dollars. With no port there are no workers. */
export function fleetConfig(version, natsPort) {
  const agent = (name, repository, more) => ({
    name,
    working_directory: `Work/${repository}`,
    instances: { max_concurrent: 2 },
    ...more,
  });
  const running = (rest, mark = version) => ({
    command: ["sh", "-c", `${noting(`$HERDBOOK_JOB_ID ${mark}`)}; ${rest}`],
  });
  const schedules = { often: { interval: "1s" }, minutely: { cron: "* * * * *" } };
  const agents = [
    agent("ticker", "api", { ...running("sleep 0.1"), schedules, backoff: "off" }),
    agent("quick", "api", running("sleep 0.05")),
    agent("slow", "site", running("sleep 1")),
    agent("hooked", "api", { ...running("sleep 0.05"), hooks: HOOKS }),
    agent("flaky", "api", { ...running("sleep 0.05; exit 7"), retry: RETRY }),
    agent("listener", "api", { ...running("sleep 0.5"), schedules: { push: { type: "webhook" } }, backoff: "off" }),
    agent("paid", "api", { runtime: "cli", budget: { per_job: 1, per_day: version }, timezone: NOON_ZONE }),
  ];
  const webhooks = { enabled: true, host: "127.0.0.1", port: 0 };
  if (!natsPort) return { webhooks, agents };
  // Its definition never changes, since a worker that has read a newer one turns jobs down until the reload.
  const remote = agent("remote", "api", { ...running("sleep 0.2", ""), hooks: HOOKS, runs_on: [] });
  return { webhooks, cluster: { url: `nats://127.0.0.1:${natsPort}` }, agents: [...agents, remote] };
}

const project = (id) => ({
  enabled: true,
  path: id,
  orchestrator: { key: id, kind: "builtin" },
  tasks: { chore: { entrypoint: ["sh", "-c", `${noting("$HERDR_DISPATCH_EVENT_ID")}; sleep 0.1`], scope: "A chore." } },
});

export const REGISTRY = {
  version: 1,
  computer: { id: "desk", mode: "standalone", timezone: "UTC", orchestrator: { kind: "builtin" } },
  projects: { docs: project("docs"), blog: project("blog") },
};
