import { cancel } from "./cancel.js";
import { getHistory } from "./history.js";
import { listItems, resolveItem } from "./items.js";
import { getJob, getOutput } from "./job.js";
import { listJobs } from "./jobs.js";
import { getLogs } from "./logs.js";
import { prune } from "./prune.js";
import { reloadFleet } from "./reload.js";
import { listSchedules, switchSchedule } from "./schedules.js";
import { fork, trigger } from "./start-job.js";
import { getAgent, getStatus, listAgents } from "./status.js";
import { stopFleet } from "./stop.js";
import { getUsage } from "./usage.js";
import { waitForJob } from "./wait.js";
import { explain } from "./why.js";
import { forgetWorker, listWorkers } from "./workers.js";

/** Every operation, for a server that offers many. A command imports the one that it calls, so as to start quickly. */
export const OPERATIONS = {
  getStatus,
  listAgents,
  getAgent,
  listSchedules,
  switchSchedule,
  trigger,
  fork,
  waitForJob,
  cancel,
  listJobs,
  getJob,
  getOutput,
  getLogs,
  getUsage,
  listItems,
  resolveItem,
  listWorkers,
  forgetWorker,
  getHistory,
  explain,
  stopFleet,
  reloadFleet,
  prune,
};
