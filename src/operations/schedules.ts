import { viewFleet } from "../audit/status/fleet-view.js";
import { nextRunsOf, type ScheduleInfo, scheduleInfoOf } from "../audit/status/status.js";
import { switchSchedule as decideSwitch } from "../commands/schedules.js";
import { requireAgent } from "../config/agent-names.js";
import { requireSchedule } from "../config/schedule-names.js";
import { InvalidArgumentError } from "../errors/base.js";
import { readOperation, writeOperation } from "./operation.js";
import { viewOf } from "./status.js";

export const listSchedules = readOperation({
  description: "List schedules, each with its status and its last and next run",
  input: ({ optional, agentName, text, wholeNumber }) => ({
    agent: optional(agentName("Only this agent's")),
    schedule: optional(text("Only this schedule of that agent")),
    next: optional(wholeNumber(1, "Add this many coming runs of each, as nextRuns", 1000)),
  }),
  async run(context, { agent, schedule, next }) {
    if (schedule !== undefined && agent === undefined) throw new InvalidArgumentError("Name the schedule's agent too.");
    const { state, outline, now, isRunning } = await viewOf(context);
    const agents = agent === undefined ? [...outline.agents] : [requireAgent(outline.agents, agent)];
    const schedules = agents.flatMap(([name, agentOutline]) => {
      const timings = schedule === undefined ? agentOutline.schedules : [requireSchedule(name, agentOutline, schedule)];
      return timings.map((timing): ScheduleInfo & { nextRuns?: string[] } => {
        const info = scheduleInfoOf(state, name, timing, now);
        return next === undefined ? info : { ...info, nextRuns: nextRunsOf(info, timing, next, now) };
      });
    });
    return { schedules, isRunning };
  },
});

/** It needs only the outline, so that a schedule can be stopped even while the config is being edited. */
export const switchSchedule = writeOperation({
  description: "Enable or disable a schedule, for every process and across restarts. A job that is running goes on",
  input: ({ agentName, text, flag }) => ({
    agent: agentName(),
    schedule: text("The schedule's name"),
    enabled: flag("Whether it is to fire"),
  }),
  async run(context, input) {
    const { store, host } = context;
    const outline = await context.outline();
    const [agent, agentOutline] = requireAgent(outline.agents, input.agent);
    const timing = requireSchedule(agent, agentOutline, input.schedule);
    await context.recordOutline();
    await store.ledger.commit((state) => decideSwitch(state, agent, timing, input.enabled));
    const { state, now, isRunning } = await viewFleet(host, store, outline);
    return { schedule: scheduleInfoOf(state, agent, timing, now), isRunning };
  },
});
