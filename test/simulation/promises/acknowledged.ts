/** Promise 1: what was acknowledged is in the ledger, whatever is killed and whenever. */
export class Acknowledged {
  /** By replay, the ids of commits. */
  #ids = new Map();

  constructor(
    private readonly machine,
    private readonly insist,
  ) {}

  /** With no commit the answer was "already done", which vouches for the one that it was decided on. */
  onAnswer(replay, commit, decidedOn) {
    const id = commit?.id ?? replay.entries[decidedOn.seq - 1]?.commit.id;
    if (!id) return;
    this.machine.tally.add(commit ? "checked: acknowledged commits" : 'checked: answers of "already done"');
    this.#ids.set(replay, [...(this.#ids.get(replay) ?? []), id]);
    this.check(replay);
  }

  check(replay) {
    const id = replay.firstAtRisk(this.#ids.get(replay) ?? []);
    const fault = () => (replay.entryOf(id) ? "is not in the durable part" : "is not in the chain");
    this.insist(id === undefined, () => `commit ${id} was acknowledged, and ${fault()} of ${replay.path}`);
  }
}
