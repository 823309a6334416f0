import { listWorkers as recordedWorkers, removeWorker } from "../cluster/roster.js";
import { readOperation, writeOperation } from "./operation.js";

export const listWorkers = readOperation({
  description: "List the machines that have joined the fleet's cluster, with their jobs",
  input: () => ({}),
  run: async ({ store }) => ({ workers: store ? recordedWorkers(store) : [] }),
});

export const forgetWorker = writeOperation({
  description: "Forget a worker that is gone for good. Its jobs are recorded as lost, and its name is freed",
  input: ({ text }) => ({ name: text("The worker's name") }),
  run: async ({ store }, { name }) => ({ forgotten: name, jobIds: await removeWorker(store, name) }),
});
