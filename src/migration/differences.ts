import type { ResolvedAgent, ResolvedConfig } from "../config/types.js";
import { sourceOf } from "../config/work-source.js";
import { listSome } from "../errors/list-some.js";
import { PROGRAMS } from "../runtimes/programs.js";

/** What someone who ran this very config on herdctl will find changed. */
export function differencesFor({ agents, fleet }: ResolvedConfig, env: NodeJS.ProcessEnv, wakes: string[]): string[] {
  const about = (matches: (agent: ResolvedAgent) => unknown, difference: string) =>
    naming(agents.filter(matches), difference);
  const byRuntimeChange = Map.groupBy(agents, (agent) => PROGRAMS[agent.runtime].changeFromHerdctl?.(agent, env));
  return [
    "A triggered job starts a fresh chat session, where herdctl resumed the last one",
    "The library's trigger() resolves when the job starts. Pass { wait: true } to wait for its end",
    "max_concurrent counts every job, manual ones too, and schedules no longer wait for each other's jobs",
    ...[...byRuntimeChange].flatMap(([change, affected]) => (change ? naming(affected, change) : [])),
    ...(wakes.length > 0
      ? [`Wake-ups that these agents set in their chat sessions will not fire: ${listSome(wakes)}`]
      : []),
    ...about(
      (agent) => agent.docker?.enabled,
      "Each job now has a new container, run through the `docker` or `podman` command",
    ),
    ...about(
      (agent) => Object.values(agent.hooks ?? {}).some((hooks) => hooks?.length),
      "Hooks now run for timeouts and cancels too",
    ),
    ...about(
      (agent) => [undefined, ...Object.keys(agent.schedules)].some((schedule) => sourceOf(agent, schedule)),
      "work_source now takes effect: jobs take its items and move their labels",
    ),
    "A schedule backs off after 3 failures in a row. `backoff: off` keeps it firing",
    ...about((agent) => agent.chat, "Discord and Slack will not connect"),
    ...about(
      (agent) => Object.values(agent.schedules).some((schedule) => schedule.resume_session),
      "resume_session now takes effect",
    ),
    ...(fleet.web?.enabled
      ? ["The dashboard is herdbook's own: it has no chat, and opens only by the URL that `start` prints"]
      : []),
    ...(fleet.webhooks?.enabled ? ["Webhook schedules now fire, on signed requests"] : []),
  ];
}

function naming(agents: ResolvedAgent[], difference: string): string[] {
  return agents.length > 0 ? [`${difference}: ${listSome(agents.map(({ qualifiedName }) => qualifiedName))}`] : [];
}
