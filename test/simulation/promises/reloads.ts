/** Once a reload is answered, no job starts on older settings, until another supervisor brings the ones that it has read. */
export class Reloads {
  /** By reload id, the version that the file had when it was asked for. */
  #asked = new Map();
  #version = 0;
  /** By job id, the version that had been reloaded when its start was recorded. */
  #oldestAllowed = new Map();

  constructor(
    private readonly machine,
    private readonly insist,
    private readonly config,
  ) {}

  onEvent({ type, jobId, reloadId }) {
    if (type === "fleet.reload_requested") this.#asked.set(reloadId, this.config.version);
    if (type === "fleet.reloaded") this.#version = Math.max(this.#version, this.#asked.get(reloadId));
    if (type === "supervisor.started") this.#version = 0;
    if (type === "job.started") this.#oldestAllowed.set(jobId, this.#version);
  }

  onProgramStart({ id, request }) {
    const oldest = this.#oldestAllowed.get(id);
    if (!oldest) return;
    const version = Number(/\bv(\d+)\b/.exec(request.argv.join(" "))[1]);
    this.insist(version >= oldest, () => `${id} runs version ${version} of the config, after a reload of ${oldest}`);
    this.machine.tally.add("ran: job after a reload");
  }
}
