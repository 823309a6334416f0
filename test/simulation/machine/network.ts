const COORDINATOR = "the coordinator";
/** How long a question waits for its answer. */
const PATIENCE_MS = 3000;

/** What stands for NATS, and for the port on which webhooks are received. */
export class Network {
  /** By worker's name, and the coordinator's. */
  links = new Map();
  #webhooks;

  constructor(private readonly machine) {}

  openLink(owner, end) {
    const [link, name] = [new MemoryLink(this, this.machine, owner, end), end.worker ?? COORDINATOR];
    this.links.set(name, link);
    return link;
  }

  /** It goes to whichever process has that name when it arrives, as a queue outlasts its readers. */
  carry(name, kind, arrive, onNobody) {
    const { timeline, faults } = this.machine;
    const run = () => {
      const link = this.links.get(name);
      if (link?.isUp) link.soon(`gets a ${kind}`, () => arrive(link));
      else onNobody?.();
    };
    // NATS repeats only what is in a queue.
    for (const ms of faults.delaysOfMessage({ mayRepeat: kind === "message" }))
      timeline.schedule(ms, { label: `a ${kind} reaches ${name}`, run });
  }

  serveWebhooks(owner, receiver) {
    const port = { owner, receiver };
    this.#webhooks = port;
    const close = () => {
      if (this.#webhooks === port) this.#webhooks = undefined;
    };
    return { origin: "http://localhost:8081", close };
  }

  /** Gives the receipt, or nothing if the sender gets none. */
  post(sender, delivery) {
    const { timeline } = this.machine;
    const { owner, receiver } = this.#webhooks ?? {};
    if (!owner?.isAlive) return undefined;
    return awaitAnswer(timeline, sender, (answer) => {
      const run = () =>
        this.#webhooks?.owner === owner && receiver.accept(delivery).catch(receiver.onError).then(answer);
      timeline.schedule(0, { owner, run, label: "gets a webhook" });
    });
  }
}

/** One process's end of the network, with the interface of `Link`. */
class MemoryLink {
  fault = "There is no connection to NATS yet";
  #isClosed = false;
  #received = Promise.resolve();

  constructor(
    private readonly network,
    private readonly machine,
    private readonly owner,
    private readonly end,
  ) {
    this.soon("connects", () => this.#change(undefined));
  }

  get isUp() {
    return this.owner.isAlive && !this.#isClosed && !this.fault;
  }

  send(worker, message) {
    if (this.isUp) this.network.carry(this.end.worker ? COORDINATOR : worker, "message", (far) => far.#take(message));
  }

  async ask(question) {
    if (!this.isUp) return undefined;
    return awaitAnswer(this.machine.timeline, this.owner, (answer) => {
      const reply = async (far) => {
        const bytes = await far.end.answer(question);
        if (bytes && far.isUp) this.network.carry(this.end.worker, "reply", () => answer(bytes));
      };
      this.network.carry(COORDINATOR, "question", reply, answer);
    });
  }

  nudge(worker) {
    if (this.isUp) this.network.carry(worker, "nudge", (far) => far.end.answer(Buffer.alloc(0)));
  }

  async close() {
    this.#isClosed = true;
  }

  cut(ms) {
    this.soon("loses its connection", () => this.#change("The connection to NATS was lost"));
    this.soon("connects again", () => this.#change(undefined), ms);
  }

  soon(label, run, ms = 0) {
    const { owner } = this;
    if (owner.isAlive) this.machine.timeline.schedule(ms, { owner, label, run: () => this.#isClosed || run() });
  }

  /** One at a time, in order. */
  #take(message) {
    this.#received = this.#received.then(() => this.end.receive(message));
  }

  #change(fault) {
    if (fault === this.fault) return;
    this.fault = fault;
    this.end.onChange(fault);
  }
}

/** `ask` is given the function that answers. With no answer in time, this gives nothing. */
function awaitAnswer(timeline, owner, ask) {
  return new Promise((resolve) => {
    const stopWaiting = timeline.schedule(PATIENCE_MS, { owner, run: resolve, label: "has waited in vain" });
    ask((answer) => {
      stopWaiting();
      if (owner.isAlive) timeline.schedule(0, { owner, run: () => resolve(answer), label: "has its answer" });
    });
  });
}
