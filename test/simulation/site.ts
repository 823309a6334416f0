// What is on every simulated machine before its run: a fleet, a dispatch registry and their workspaces.

const HOME = "/simulated";
export const WORK = `${HOME}/Work`;
export const ENV = { HOME, PATH: `${HOME}/bin`, TZ: "UTC", HERDBOOK_WEBHOOK_SECRET: "made-up" };
export const CONFIG_PATH = `${HOME}/fleet/herdctl.yaml`;
export const WORKERS = ["north", "south"];

/** The folder of each ledger. */
export const STATE = {
  fleet: `${HOME}/fleet/.herdctl`,
  claims: `${HOME}/.local/state/herdbook/claims`,
  dispatch: `${HOME}/.config/herdr-dispatchd`,
  ...Object.fromEntries(WORKERS.map((name) => [name, `${HOME}/fleet/.herdctl/workers/${name}`])),
};

/** The fleet's record, with its second head mark and its safeguards. */
export const FLEET_RECORD = `${HOME}/.local/state/herdbook/fleets/fleet-000000000000`;

const project = (id) => ({
  enabled: true,
  path: id,
  orchestrator: { key: id, kind: "builtin" },
  tasks: { chore: { entrypoint: ["work"], scope: "A chore.", timeout_seconds: 1 } },
});

/** The fleet works in `site` too. */
export const PROJECTS = ["site", "docs"];
const REPOSITORIES = ["api", ...PROJECTS].map((name) => `${WORK}/${name}`);
/** The folder around the repositories overlaps them all. */
export const CLAIMABLE = [...REPOSITORIES, WORK];

export const FILES = new Map([
  [`${HOME}/bin/work`, ""],
  [`${HOME}/bin/claude`, ""],
  [`${FLEET_RECORD}/fleet.json`, JSON.stringify({ location: STATE.fleet, configPath: CONFIG_PATH })],
  // Each run writes its own.
  [CONFIG_PATH, ""],
  [
    `${WORK}/projects.yaml`,
    JSON.stringify({
      version: 1,
      computer: { id: "desk", mode: "standalone", timezone: "UTC", orchestrator: { kind: "builtin" } },
      projects: Object.fromEntries(PROJECTS.map((id) => [id, project(id)])),
    }),
  ],
  ...REPOSITORIES.map((path) => [`${path}/.git/HEAD`, "ref: refs/heads/main\n"]),
]);

export const DIRECTORIES = new Set(
  [...FILES.keys()].flatMap((path) => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index) || "/")),
);
