import type { FleetEvent } from "../events/fleet.js";
import { evolveWorkers } from "./cluster.js";
import { evolveJobs } from "./fleet-jobs.js";
import { type AgentState, agentOf, type FleetState, scheduleOf } from "./fleet-state.js";
import type { Job } from "./job.js";
import type { Projection } from "./projection.js";
import { EMPTY_QUEUE, withoutDelivery } from "./queue.js";
import { evolveRelocation } from "./relocation.js";
import { evolveSchedule, noteSwitch, raiseBarrier, reconfigure, type ScheduleState } from "./schedule.js";

type SavedAgent = Omit<AgentState, "schedules"> & { schedules: [string, ScheduleState][] };
type SavedFleet = Omit<FleetState, "agents" | "jobs"> & { agents: [string, SavedAgent][]; jobs: [string, Job][] };

export const fleetProjection: Projection<FleetState, FleetEvent, SavedFleet> = {
  version: 13,
  initial: () => ({ agents: new Map(), jobs: new Map() }),
  evolve,
  save: (state) => ({
    ...state,
    agents: Array.from(state.agents, ([name, agent]) => [name, { ...agent, schedules: [...agent.schedules] }]),
    jobs: [...state.jobs],
  }),
  restore: (saved) => ({
    ...saved,
    agents: new Map(saved.agents.map(([name, agent]) => [name, { ...agent, schedules: new Map(agent.schedules) }])),
    jobs: new Map(saved.jobs),
  }),
};

function evolve(state: FleetState, event: FleetEvent, commit: { seq: number; at: string }): void {
  switch (event.type) {
    case "ledger.repaired":
      state.barrier = Date.parse(commit.at);
      // Drop queued requests and pending hooks, since the lost commits may have recorded that they started.
      Object.assign(state, EMPTY_QUEUE, { settling: undefined });
      for (const { schedules } of state.agents.values()) {
        for (const schedule of schedules.values()) raiseBarrier(schedule, state.barrier);
      }
      break;
    case "fleet.configured":
      state.config = { name: event.name, configPath: event.configPath, budget: event.budget };
      break;
    case "fleet.moved":
    case "fleet.copied":
      evolveRelocation(state, event, commit.seq);
      break;
    case "fleet.reload_requested":
    case "fleet.reloaded":
    case "fleet.reload_refused": {
      const others = state.supervisor?.reloadIds?.filter((id) => id !== event.reloadId) ?? [];
      const reloadIds = event.type === "fleet.reload_requested" ? [...others, event.reloadId] : others;
      if (state.supervisor) state.supervisor.reloadIds = reloadIds;
      break;
    }
    case "import.started": {
      const others = state.imports?.filter(({ source }) => source !== event.source) ?? [];
      state.imports = [...others, { source: event.source, digest: event.digest, isComplete: false }];
      break;
    }
    case "import.completed":
      for (const known of state.imports ?? []) known.isComplete ||= known.source === event.source;
      break;
    case "session.opened":
      state.chats = [
        ...(state.chats ?? []),
        { sessionId: event.sessionId, agent: event.agent, process: event.process },
      ];
      break;
    case "session.closed":
      state.chats = state.chats?.filter(({ sessionId }) => sessionId !== event.sessionId);
      break;
    case "session.named":
    case "session.deleted":
      // There is a session for nearly every job, so they are folded one at a time, in session.ts.
      break;
    case "agent.configured": {
      const agent = agentOf(state, event.agent);
      agent.outline = event.outline;
      for (const outline of event.outline.schedules)
        reconfigure(
          scheduleOf(agent, outline.name),
          outline,
          state.barrier,
          event.keepsSwitches?.includes(outline.name),
        );
      break;
    }
    case "agent.removed":
      agentOf(state, event.agent).outline = undefined;
      break;
    case "supervisor.started": {
      const { process, checkIntervalMs } = event;
      state.supervisor = { process, checkIntervalMs, since: commit.at, firedCount: 0 };
      state.stoppedAt = undefined;
      break;
    }
    case "supervisor.stop_requested":
      if (state.supervisor) state.supervisor.stopTimeoutMs = event.timeoutMs;
      break;
    case "supervisor.stopped":
      state.supervisor = undefined;
      state.stoppedAt = commit.at;
      break;
    case "job.started":
    case "job.adopted":
    case "job.waiting":
    case "job.assigned":
    case "job.returned":
    case "job.stop_requested":
    case "job.ended":
    case "hook.started":
    case "hook.ended":
      evolveJobs(state, event, commit);
      break;
    case "retry.planned":
      state.retries = [...(state.retries ?? []), { ...event, configPath: state.config?.configPath }];
      break;
    case "retry.started":
    case "retry.dropped":
      state.retries = state.retries?.filter(({ jobId }) => jobId !== event.jobId);
      break;
    case "item.claimed":
    case "item.released":
    case "item.closed":
      state.lostItems = state.lostItems?.filter(({ itemId }) => itemId !== event.itemId);
      break;
    case "webhooks.opened":
    case "webhooks.closed": {
      const { type: _type, ...webhooks } = event;
      if (state.supervisor) state.supervisor.webhooks = webhooks;
      break;
    }
    case "webhook.received": {
      const { agent, schedule, deliveryId } = event;
      const waiting = { agent, schedule, deliveryId, at: commit.at, configPath: state.config?.configPath };
      state.inbox = [...(state.inbox ?? []), waiting];
      break;
    }
    case "webhook.dropped":
      state.inbox = withoutDelivery(state, event);
      break;
    case "cluster.link_changed":
      if (state.supervisor) state.supervisor.linkFault = event.fault;
      break;
    case "worker.joined":
    case "worker.left":
    case "job.reported":
      state.workers = evolveWorkers(state.workers, event, commit.at);
      break;
    case "trigger.refused":
    case "output.pruned":
      break;
    default: {
      const schedule = scheduleOf(agentOf(state, event.agent), event.schedule);
      if (event.type === "schedule.fired" && state.supervisor) state.supervisor.firedCount++;
      if (event.type === "schedule.enabled" || event.type === "schedule.disabled")
        noteSwitch(schedule, state.config?.configPath);
      evolveSchedule(schedule, event, commit.at);
    }
  }
}
