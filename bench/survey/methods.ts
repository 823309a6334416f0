import type { FleetManager } from "../../src/index.js";
import type { World } from "../worlds/world.js";
import type { Axis } from "./case.js";

type Call = (manager: FleetManager, names: World["names"], prepared: string) => unknown;

interface Method {
  call: Call;
  reads?: Axis[];
  /** Neither is timed. What `before` gives, `call` gets. */
  before?: Call;
  after?: Call;
}

const start: Call = (manager) => manager.start();
const stop: Call = (manager) => manager.stop();
const add: Call = (manager) => manager.addAgent({ name: "added", command: ["true"] });
const remove: Call = (manager) => manager.removeAgent("added");
const enable: Call = (manager) => manager.enableSchedule("instant", "check");
const disable: Call = (manager) => manager.disableSchedule("instant", "check");

async function read(entries: AsyncIterable<unknown>, count = Number.POSITIVE_INFINITY): Promise<void> {
  let seen = 0;
  for await (const _ of entries) if (++seen >= count) break;
}

/** Its type makes it list every member that FleetManager adds to an EventEmitter. */
export const METHODS: Record<Exclude<keyof FleetManager, keyof NodeJS.EventEmitter>, Method> = {
  initialize: { call: (manager) => manager.initialize(), reads: ["agents"] },
  start: { call: start, after: stop, reads: ["agents"] },
  stop: { before: start, call: stop, reads: ["agents"] },
  reload: { call: (manager) => manager.reload(), reads: ["agents"] },
  addAgent: { call: add, after: remove, reads: ["agents"] },
  removeAgent: { before: add, call: remove, reads: ["agents"] },
  state: { call: (manager) => manager.state },
  getConfig: { call: (manager) => manager.getConfig() },
  // `initialize()` leaves each cached agent encoded until it is asked for.
  getAgents: { call: (manager) => manager.getAgents(), reads: ["agents"] },
  getFleetStatus: { call: (manager) => manager.getFleetStatus(), reads: ["agents"] },
  getAgentInfo: { call: (manager) => manager.getAgentInfo(), reads: ["agents"] },
  getAgentInfoByName: { call: (manager) => manager.getAgentInfoByName("instant") },
  getSchedules: { call: (manager) => manager.getSchedules(), reads: ["agents"] },
  getSchedule: { call: (manager) => manager.getSchedule("instant", "check") },
  // The first call that writes compares every agent with the ledger's outline, as `trigger` and `forkJob` do here.
  disableSchedule: { call: disable, after: enable, reads: ["agents"] },
  enableSchedule: { before: disable, call: enable },
  getJob: { call: (manager, { OLD_JOB }) => manager.getJob(OLD_JOB) },
  listJobs: { call: (manager) => manager.listJobs() },
  getUsage: { call: (manager) => manager.getUsage(), reads: ["agents", "events"] },
  getWorkers: { call: (manager) => manager.getWorkers() },
  getJobFinalOutput: { call: (manager, { CHAT_JOB }) => manager.getJobFinalOutput(CHAT_JOB) },
  streamLogs: { call: (manager) => read(manager.streamLogs({ historyLimit: 20 }), 20) },
  streamAgentLogs: { call: (manager) => read(manager.streamAgentLogs("chat"), 1) },
  streamJobOutput: { call: (manager, { LOUD_JOB }) => read(manager.streamJobOutput(LOUD_JOB)), reads: ["logBytes"] },
  trigger: { call: (manager) => manager.trigger("instant", undefined, { wait: true }), reads: ["agents"] },
  forkJob: { call: (manager, { OLD_JOB }) => manager.forkJob(OLD_JOB, { wait: true }), reads: ["agents"] },
  cancelJob: {
    before: async (manager) => (await manager.trigger("held")).jobId,
    call: (manager, _, jobId) => manager.cancelJob(jobId),
  },
  // Cold each time, or a size that is run once would be held against a smaller one that has its cache.
  getAgentSessions: {
    before: (manager) => manager.invalidateSessions("chat"),
    call: (manager) => manager.getAgentSessions("chat"),
    reads: ["transcripts"],
  },
  getAgentSessionMessages: { call: (manager, { SESSION }) => manager.getAgentSessionMessages("chat", SESSION) },
  getAgentSessionUsage: { call: (manager, { SESSION }) => manager.getAgentSessionUsage("chat", SESSION) },
  setSessionName: { call: (manager, { SESSION }) => manager.setSessionName("chat", SESSION, `Run ${process.pid}`) },
  deleteSession: { call: (manager, { SESSION }) => manager.deleteSession("chat", SESSION) },
  invalidateSessions: { call: (manager) => manager.invalidateSessions("chat"), reads: ["transcripts"] },
  openChatSession: { call: async (manager) => (await manager.openChatSession("chat")).close() },
  listAgentCommands: { call: (manager) => manager.listAgentCommands("chat") },
};
