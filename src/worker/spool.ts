import type { Mask } from "../adapters/mask.js";
import type { Ending } from "../cluster/protocol.js";
import { encode, type OpenClaim, spoolFiles, spoolSizes } from "../cluster/protocol.js";
import { workerPayloadPath } from "../jobs/steps/payload.js";
import type { FleetStore } from "../state/fleet-store.js";
import { withFile } from "../store/disk.js";

const CHUNK_BYTES = 256 * 1024;
/** The most of a job's output that may be sent and not yet confirmed. */
const WINDOW_BYTES = 4 * 1024 * 1024;
/** What has not arrived in this time is sent again. */
const STALL_MS = 3000;

/** Sends one job's output and end to the coordinator, with secrets masked. The job's own files hold whatever has not arrived. */
export class Spool {
  #arrived: number[];
  #sent: number[];
  #movedAt: number;
  #ending: Ending | undefined;
  #isEndingSent = false;
  #isMoving = true;

  constructor(
    private readonly store: FleetStore,
    readonly claim: OpenClaim,
    private readonly send: (message: Buffer) => void,
    private readonly mask: Mask,
  ) {
    this.#arrived = claim.sizes;
    this.#sent = [...claim.sizes];
    this.#movedAt = store.host.clock.monotonic();
  }

  get hasEnding(): boolean {
    return this.#ending !== undefined;
  }

  /** Whether it can go no further until it hears from the coordinator. */
  get isWaiting(): boolean {
    return this.#unconfirmedBytes >= WINDOW_BYTES;
  }

  /** Whether the coordinator's last answer confirmed more output. */
  get isMoving(): boolean {
    return this.#isMoving;
  }

  get #unconfirmedBytes(): number {
    return this.#sent.reduce((sum, sent, file) => sum + sent - (this.#arrived[file] ?? 0), 0);
  }

  /** To be sent once all of the output has been. */
  endWith(ending: Ending): void {
    if (ending.type === "returned") this.#ending = ending;
    else {
      const outcome = { ...ending.outcome, error: this.mask.data(ending.outcome.error) };
      const hooks = ending.hooks.map((hook) => ({ ...hook, detail: this.mask.data(hook.detail) }));
      this.#ending = { ...ending, outcome, hooks };
    }
  }

  /** Records how much the coordinator has. With `isBreak`, anything else that was sent counts as lost. */
  confirm(sizes: number[], isBreak: boolean): void {
    const now = this.store.host.clock.monotonic();
    const isIdle = this.#unconfirmedBytes === 0 && !this.#isEndingSent;
    this.#isMoving = isIdle || String(sizes) !== String(this.#arrived);
    if (this.#isMoving) this.#movedAt = now;
    this.#arrived = sizes;
    const isLost = isBreak || now - this.#movedAt > STALL_MS;
    this.#sent = sizes.map((size, file) => (isLost ? size : Math.max(size, this.#sent[file] ?? 0)));
    if (!isLost) return;
    this.#isEndingSent = false;
    this.#movedAt = now;
  }

  pump(): void {
    const { jobId, worker, claimId } = this.claim;
    const { host } = this.store;
    const folder = this.store.folderOf(jobId);
    // A daemon that the job left could go on writing for ever.
    const sizes = this.#ending?.type === "ended" ? this.#ending.sizes : spoolSizes(host, folder);
    const unsent = (file: number) => (sizes[file] ?? 0) - (this.#sent[file] ?? 0);
    while (!this.isWaiting && sizes.some((_, file) => unsent(file) > 0)) {
      // The files take turns, so that a large one does not delay the others.
      for (const [file, path] of spoolFiles(folder).entries()) {
        if (unsent(file) <= 0) continue;
        const offset = this.#sent[file] ?? 0;
        const length = Math.min(unsent(file), CHUNK_BYTES);
        const finalSize = this.#ending && sizes[file];
        const bytes = withFile(host.disk, path, (opened) =>
          // The payload was masked when it was written, and its JSON must stay whole.
          path === workerPayloadPath(folder)
            ? opened.read(offset, length)
            : this.mask.read(opened, offset, length, finalSize),
        );
        if (!bytes?.length) sizes[file] = offset;
        else this.send(encode({ type: "output", jobId, worker, claimId, file, offset }, bytes));
        this.#sent[file] = offset + (bytes?.length ?? 0);
      }
    }
    if (!this.#ending || this.#isEndingSent || sizes.some((_, file) => unsent(file) > 0)) return;
    this.send(encode(this.#ending));
    this.#isEndingSent = true;
  }
}
