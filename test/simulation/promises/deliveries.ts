import { eventsOf } from "./job-records.js";

/** Each delivery that its sender was told of gets a job, and another if the first is known not to have run. */
export class Deliveries {
  #acknowledged = new Set();

  constructor(
    private readonly machine,
    private readonly insist,
  ) {}

  onAnswer(deliveryId, receipt) {
    this.machine.tally.add(`webhook answer: ${receipt}`);
    if (receipt === "accepted" || receipt === "duplicate") this.#acknowledged.add(deliveryId);
  }

  afterRun(jobs, fleet) {
    const events = eventsOf(fleet);
    const repairedAt = events.findLastIndex(({ type }) => type === "ledger.repaired");
    for (const id of this.#acknowledged) {
      const receivedAt = events.findLastIndex(
        ({ type, deliveryId }) => type === "webhook.received" && deliveryId === id,
      );
      const starts = events
        .slice(receivedAt)
        .filter(({ type, deliveryId }) => type === "job.started" && deliveryId === id);
      const last = jobs.get(starts.at(-1)?.jobId);
      const isAnswered = last && (!last.wasInterrupted || last.wasStopped);
      this.insist(
        receivedAt >= 0 && (isAnswered || receivedAt < repairedAt),
        () => `the delivery ${id} was accepted, and lost`,
      );
      if (starts.length > 1) this.machine.tally.add("tried again: a delivery that never ran");
    }
  }
}
