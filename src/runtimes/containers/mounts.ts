import { chmodSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { trackedText } from "../../adapters/tracked-text.js";
import { canonicalPath, locate } from "../../adapters/workspaces.js";
import { resolvePath } from "../../config/environment.js";
import { herdbookHome } from "../../config/home.js";
import { isWithin } from "../../projections/workspace.js";
import { bestEffort } from "../../store/cache-file.js";
import type { InvocationRequest } from "../program.js";
import { gitLayout } from "./git.js";
import { type Guard, guardMounts, isBelow, type Mount } from "./guards.js";
import { CONTAINER_HOME, type ContainerNeeds } from "./needs.js";
import { keepRepositories } from "./redirects.js";

// The layout is that of herdctl's image.
export const WORKSPACE = "/workspace";
/** Where a job finds its own metadata file. */
export const METADATA_FILE = "/metadata/metadata.json";

/** The values of the engine's `--mount`, `--tmpfs` and `--volume`. */
type MountFlags = Record<"mount" | "tmpfs" | "volume", string[]>;

/** All that a job's container sees of this machine, with the `hidden` paths covered wherever a mount would show them. */
export function mountsOf(
  request: InvocationRequest,
  needs: ContainerNeeds | undefined,
  hidden: string[],
  isReadOnly: boolean,
): MountFlags | { obstacle: string } {
  const { agent, cwd, env, folder, disk } = request;
  const { docker = {} } = agent;
  const workspace = { source: canonicalPath(cwd), target: WORKSPACE, isReadOnly };
  const volume = (docker.volumes ?? []).map((entry) =>
    entry.replace(/^[.~][^:]*/, (path) => resolvePath(cwd, path, env)),
  );
  const scratch = (needs?.scratchFolders ?? []).map((name) => `${CONTAINER_HOME}/${name}:exec,mode=1777`);
  const tmpfs = [...(docker.tmpfs ?? []), ...scratch];
  const volumes = volume.flatMap(hostVolume);
  const forProgram = [...(needs ? programMounts(request, needs) : []), ...metadataMount(request)];

  // herdbook's home holds leases and other fleets' state. Create it now, since only an existing folder can be covered.
  bestEffort(() => disk.makeDirectory(herdbookHome(env)));
  const secret = [...hidden, herdbookHome(env)].map(canonicalPath).filter((path) => disk.stat(path));
  const obstacle = [...volumes, ...forProgram].map(({ source }) => linkFault(source, cwd, secret)).find(Boolean);
  if (obstacle) return { obstacle };

  let count = 0;
  const nextInput = () => folder.input(`mount-${++count}`);
  const storeInput = (content: string) => {
    const path = nextInput();
    disk.writeFile(path, content);
    return path;
  };
  const real = (mount: Mount) => ({ ...mount, source: canonicalPath(mount.source) });
  const layouts = [workspace, ...volumes.map(real)]
    // If the operator mounts a volume at `.git`, leave that repository alone.
    .filter(({ target }) => !volumes.some((other) => other.target === join(target, ".git")))
    .flatMap((mount) => gitLayout(disk, mount, storeInput) ?? []);
  keepRepositories(
    disk,
    folder,
    layouts.flatMap(({ repositories }) => repositories),
  );

  const binds = [workspace, ...forProgram, ...layouts.flatMap(({ mounts }) => mounts)];
  const shown = [...binds, ...volumes].map(real);
  const taken = [
    ...binds.map(({ target }) => target),
    ...volume.map((entry) => resolve("/", entry.split(":")[1] ?? entry)),
    ...tmpfs.map((entry) => resolve("/", entry.split(":")[0] ?? entry)),
  ];
  const guardOf = (path: string): Guard => {
    const isInMountedCheckout = path === request.dotenvFile && isWithin(locate(path).workspace.path, workspace.source);
    const text = isInMountedCheckout ? trackedText(path) : undefined;
    return text === undefined ? { path, access: "hidden" } : { path, access: "read", substitute: storeInput(text) };
  };
  const guards = [...layouts.flatMap((layout) => layout.guards), ...secret.map(guardOf)];

  /** Not a tmpfs: Podman copies the covered files into it. Docker rejects `notmpcopyup`, and `docker` may be either. */
  const cover = ({ source, target }: Mount) => {
    if (!disk.stat(source)?.isDirectory) return "/dev/null";
    const empty = nextInput();
    disk.makeDirectory(empty);
    // The engine cannot make a mount point in a read-only folder.
    for (const inner of taken.filter((other) => isBelow(other, target))) {
      const point = join(empty, relative(target, inner));
      const isFile = shown.some((mount) => mount.target === inner && disk.stat(mount.source)?.isFile);
      disk.makeDirectory(isFile ? dirname(point) : point);
      if (isFile) disk.writeFile(point, "");
    }
    return empty;
  };
  const guarding = guardMounts(shown, guards, taken).map((mount) =>
    mount.isHidden ? { ...mount, source: cover(mount) } : mount,
  );
  return { mount: [...binds, ...guarding].map(bindFlag), tmpfs, volume };
}

/** Empty for a named volume, which has no host path. */
function hostVolume(entry: string): Mount[] {
  const [source = "", target, options = ""] = entry.split(":");
  if (!isAbsolute(source) || !target) return [];
  return [{ source, target: resolve("/", target), isReadOnly: options.split(",").includes("ro") }];
}

function metadataMount({ metadataFolder }: InvocationRequest): Mount[] {
  if (!metadataFolder) return [];
  // The container may run as any user. The folder above this one keeps this machine's other users out.
  chmodSync(metadataFolder, 0o777);
  return [{ source: metadataFolder, target: dirname(METADATA_FILE), isReadOnly: false }];
}

function programMounts(request: InvocationRequest, { transcripts }: ContainerNeeds): Mount[] {
  const { agent, folder, disk, containerTranscripts } = request;
  const plugins = (agent.plugins ?? []).map(({ path }) => path).filter((path) => disk.stat(path));
  // These keep their host paths, because the program's arguments name them.
  const inputs = [...folder.inputs(), ...plugins].map((path) => ({ source: path, target: path, isReadOnly: true }));
  if (!transcripts || !containerTranscripts) return inputs;
  disk.makeDirectory(containerTranscripts);
  return [{ source: containerTranscripts, target: `${CONTAINER_HOME}/${transcripts}`, isReadOnly: false }, ...inputs];
}

/** A job can replace anything in its workspace with a symlink, and the engine would mount the link's target. */
function linkFault(source: string, cwd: string, secret: string[]): string | undefined {
  const [workspace, real] = [canonicalPath(cwd), canonicalPath(source)];
  const base = [cwd, workspace].find((path) => isBelow(resolve(source), path));
  if (!base) return undefined;
  const named = join(workspace, relative(base, source));
  const isSecret = (path: string) => secret.some((outer) => isWithin(path, outer) && isBelow(outer, workspace));
  if (real === named || (isWithin(real, workspace) && !isSecret(real))) return undefined;
  return `${source} is to be mounted, but it is in the workspace and leads through a link to ${real}. Name that path in the config if it is meant`;
}

/** `--mount` is read as one line of CSV, and unlike `--volume` it can name a path with a colon in it. */
function bindFlag({ source, target, isReadOnly }: Mount): string {
  const fields = ["type=bind", `source=${source}`, `target=${target}`, ...(isReadOnly ? ["readonly"] : [])];
  return fields.map((field) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join();
}
