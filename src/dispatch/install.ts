import { dirname, join } from "node:path";
import { lstat } from "../adapters/lstat.js";
import { findProgram } from "../adapters/processes/find-program.js";
import { type Deployment, deploy, planServices, refuseUnmanaged } from "../adapters/services/deployment.js";
import type { Service } from "../adapters/services/units.js";
import { adoptRegistry, agentRolesOf } from "../commands/registry.js";
import { DispatchError } from "../errors/dispatch.js";
import type { Registry } from "../events/registry.js";
import type { Dispatch } from "./dispatch.js";
import { ownProgram, pinnedCommand } from "./prompts.js";
import { adoptSettings } from "./settings/adoption.js";
import { checkLocations } from "./settings/locations.js";

/**
 * The original herdr-dispatch uses this marker and the same unit names, so its units are replaced and do not run beside
 * these.
 */
const MARKER = "Managed by workspace-orchestrator";
const PINNED_VARIABLES = ["PATH", "HERDBOOK_HOME", "XDG_CONFIG_HOME"];

/** Installs `watch`, and `server-watch` if any role needs Herdr, as the user's services. */
export async function install(dispatch: Dispatch, { isDryRun = false, platform = process.platform } = {}) {
  const { host, env } = dispatch;
  const written = await dispatch.fileSettings();
  const { registry } = written.adoption;
  checkLocations(written, env);
  adoptRegistry(dispatch.ledger.read(), written.adoption, true);
  const plan = planServices(servicesOf(dispatch, registry), MARKER, env, platform);
  const service = plan.files.at(-1)?.path;
  const workflow = presenceWorkflow(dispatch, registry);
  plan.files.push(...workflow);
  refuseUnmanaged(host.disk, plan, MARKER);
  const removed = supersededWorkflow(dispatch, registry);
  const summary = { computer_id: registry.computerId, service, workflow: workflow[0]?.path ?? null, removed };
  if (isDryRun)
    return { dry_run: true, ...summary, files: plan.files, commands: plan.commands.map(({ argv }) => argv) };
  await adoptSettings(dispatch, { isMigration: true, isByOperator: true });
  host.disk.makeDirectory(registry.paths.state);
  for (const path of removed) {
    host.disk.remove(path);
    if (host.disk.list(dirname(path)).length === 0) host.disk.remove(dirname(path));
  }
  deploy(host.disk, plan, env);
  return summary;
}

function servicesOf({ env, source }: Dispatch, registry: Registry): Service[] {
  const inherited = PINNED_VARIABLES.flatMap((name) => (env[name] ? [[name, env[name]]] : []));
  const service = (name: string, description: string, words: string[]): Service => ({
    name,
    description,
    argv: [...ownProgram(), ...words],
    env: { ...Object.fromEntries(inherited), HERDR_COMPUTER_HOME: source.home },
    logFile: join(registry.paths.state, `${name}.log`),
  });
  const watch = service("workspace-orchestrator", "Keeps herdr-dispatch's roles running and its events moving", [
    "watch",
    "--config",
    source.configPath,
  ]);
  if (agentRolesOf(registry).length === 0) return [watch];
  const herdr = findProgram("herdr", env.PATH);
  if (!herdr) throw new DispatchError("herdr_unavailable", "`herdr` is not on PATH, and the roles need it.");
  return [
    service("workspace-herdr-server", "Keeps the default Herdr server running", ["server-watch", "--binary", herdr]),
    watch,
  ];
}

/**
 * Written only where Dagu is in use, and in no subfolder, which Dagu ignores by default. A symlink there is the user's,
 * and stays.
 */
function presenceWorkflow(dispatch: Dispatch, { paths }: Registry): Deployment["files"] {
  // The original herdr-dispatch's link has another name on purpose: if Dagu finds two files of one name, it loads neither.
  const path = join(paths.dags, "herdr-dispatch-presence.yaml");
  if (!dispatch.host.disk.stat(paths.dags) || isLink(path)) return [];
  const command = JSON.stringify(pinnedCommand(dispatch, ["check", "--live"]));
  return [
    {
      path,
      content: `# ${MARKER}\nschedule: "*/5 * * * *"\noverlap_policy: skip\nsteps:\n  - id: presence\n    run: ${command}\n`,
    },
  ];
}

/** The workflow that herdbook 0.1.0 wrote in a subfolder. */
function supersededWorkflow({ host }: Dispatch, { paths }: Registry): string[] {
  const path = join(paths.dags, "orchestrator/orchestrator-presence.yaml");
  return !isLink(path) && host.disk.readFile(path)?.includes(MARKER) ? [path] : [];
}

function isLink(path: string): boolean {
  return lstat(path)?.isSymbolicLink() ?? false;
}
