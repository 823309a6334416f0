import { closeSync, openSync } from "node:fs";
import { exec } from "../../adapters/exec.js";
import { findProgram } from "../../adapters/processes/find-program.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import type { Disk } from "../../store/disk.js";
import { readJsonFile, writeJsonFile } from "../../store/json-file.js";
import { PRIVATE_FILE } from "../../store/system-disk.js";

export type ContainerState = { status: "running" | "absent" | "unreachable" } | { status: "exited"; code: number };

const ENGINE_VARIABLE = /^(?:HOME|PATH|XDG_\w+|DOCKER_\w+|CONTAINERS?_\w+|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS)$/;
/** A registry's login, such as DOCKER_PASSWORD, is not needed to reach the engine, and the file can outlast the job. */
const REGISTRY_LOGIN = /TOKEN|PASSWORD|SECRET|AUTH_CONFIG|CONTENT_TRUST|_(?:PAT|PASS|AUTH|KEY)$/;
const NO_SUCH = /no such (?:container|object)/i;
const ENGINE_TIMEOUT_MS = 30_000;

export const NO_ENGINE =
  "docker.enabled is set, and neither `docker` nor `podman` is on PATH. It will not use the host instead";

export function findEngine({ PATH }: NodeJS.ProcessEnv): string | undefined {
  return findProgram("docker", PATH) ?? findProgram("podman", PATH);
}

/** Saves the engine's variables, so that a process that adopts the job reaches the same engine. */
export function keepEngineEnvironment(disk: Disk, folder: RunFolder, env: NodeJS.ProcessEnv): void {
  writeJsonFile(
    disk,
    folder.input("engine"),
    Object.fromEntries(
      Object.entries(env).filter(([name]) => ENGINE_VARIABLE.test(name) && !REGISTRY_LOGIN.test(name)),
    ),
  );
}

/** One job's container, through the `docker` or `podman` command. */
export class Container {
  constructor(
    private readonly disk: Disk,
    private readonly folder: RunFolder,
    private readonly identity: { engine: string; name: string },
  ) {}

  async inspect(): Promise<ContainerState> {
    const { isOk, stdout, stderr } = await this.#ask([
      "container",
      "inspect",
      "--format={{.State.Status}} {{.State.ExitCode}}",
    ]);
    if (!isOk) return { status: NO_SUCH.test(stderr) ? "absent" : "unreachable" };
    const [status = "", code] = stdout.trim().split(" ");
    if (["created", "configured", "initialized"].includes(status)) return { status: "absent" };
    return ["exited", "stopped", "dead"].includes(status)
      ? { status: "exited", code: Number(code) }
      : { status: "running" };
  }

  async signal(name: "TERM" | "KILL"): Promise<void> {
    await this.#ask(["kill", `--signal=${name}`]);
  }

  /** The client writes the container's id to a file between creating it and starting it. */
  get wasCreated(): boolean {
    return Boolean(this.disk.stat(this.folder.input("container-id"))?.size);
  }

  /** Removes the container. Returns whether it is now known to be gone. */
  async remove(): Promise<boolean> {
    const { isOk, stderr } = await this.#ask(["rm", "--force", "--volumes"]);
    return isOk || NO_SUCH.test(stderr);
  }

  /** Restores output from the engine's log, since the job's files stop where the client that wrote them died. */
  async recoverOutput(): Promise<void> {
    const targets = [this.folder.stdout, this.folder.stderr];
    const drafts = targets.map((_, index) => this.folder.input(`log-${index}`));
    const descriptors = drafts.map((draft) => openSync(draft, "w", PRIVATE_FILE));
    const { isOk } = await this.#ask(["logs"], { stdout: descriptors[0], stderr: descriptors[1] }).finally(() =>
      descriptors.map((descriptor) => closeSync(descriptor)),
    );
    const sizeOf = (path: string) => this.disk.stat(path)?.size ?? 0;
    for (const [index, draft] of drafts.entries()) {
      const target = targets[index] as string;
      // If the engine rotates its logs, they may hold less than the job's files.
      if (isOk && sizeOf(draft) > sizeOf(target)) this.disk.rename(draft, target);
    }
  }

  async #ask(words: string[], output: { stdout?: number; stderr?: number } = {}) {
    const env = readJsonFile<NodeJS.ProcessEnv>(this.disk, this.folder.input("engine"))?.value;
    const options = { ...output, env, cwd: "/", timeout: ENGINE_TIMEOUT_MS, killSignal: "SIGKILL" } as const;
    const { exitCode, stdout, stderr } = await exec(this.identity.engine, [...words, this.identity.name], options);
    return { isOk: exitCode === 0, stdout, stderr };
  }
}
