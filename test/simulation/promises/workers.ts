import { STATE } from "../site.js";

/** When a worker's job ends on the coordinator's record, all that it printed is there. */
export function checkRemoteEnd({ jobId }, { runs, medium, processes, tally }, insist) {
  const run = runs.get(jobId);
  // Output is not synced, so it is only certain to last as long as the boot.
  if (!run?.program || run.wrapper.boot !== processes.boot) return;
  const arrived = medium.find(`${STATE.fleet}/jobs/${jobId}/stdout`)?.bytes.toString() ?? "";
  const describe = () => `${jobId} printed ${JSON.stringify(run.printed)}, and ended with ${JSON.stringify(arrived)}`;
  insist(arrived === run.printed, describe);
  tally.add("checked: output from a worker");
}
