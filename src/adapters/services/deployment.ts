import { dirname, join, resolve } from "node:path";
import { configHome, herdbookHome, homeOf } from "../../config/home.js";
import { FleetManagerError } from "../../errors/base.js";
import type { Disk } from "../../store/disk.js";
import { holdsProxyLogin, networkVariablesOf } from "../network-variables.js";
import { stableSearchPath } from "../program/launcher.js";
import { shellLine } from "../shell.js";
import { type ManagerCommand, runAll } from "./commands.js";
import { bootOut, reload } from "./launchd.js";
import { protectedFoldersOf, requireAccess } from "./protected-folders.js";
import { launchdAgent, launchdLabel, type Service, systemdUnit } from "./units.js";

/** All that an installation does, so that it can be shown before it is done. */
export interface Deployment {
  files: { path: string; content: string }[];
  commands: ManagerCommand[];
  /** These hold passwords, and are never shown. One with no content is removed. */
  secretFiles: { path: string; content?: string }[];
  /** Folders that must exist before the services start. */
  logFolders: string[];
  /** On macOS: the folders that the services may use only with the user's consent. */
  protectedFolders: string[];
}

/** The words before a command that give it the variables in a file, whose path comes next. */
export const WITH_VARIABLES = ["/bin/sh", "-c", '. "$0"; exec "$@"'];

export function planServices(
  given: Service[],
  marker: string,
  env: NodeJS.ProcessEnv,
  platform: NodeJS.Platform,
): Deployment {
  const isMac = platform === "darwin";
  const pathOf = (service: Service) => fileOf(service, env, platform);
  const connected = given.map((service) => withNetwork(service, env));
  const services = connected.map(({ service }) => (isMac ? withReachableLog(service, env) : service));
  const units = services.map(unitOf);
  const usedPaths = services.flatMap(({ argv, env, folders = [] }) => [...argv, ...Object.values(env), ...folders]);
  return {
    files: services.map((service) => ({
      path: pathOf(service),
      content: (isMac ? launchdAgent : systemdUnit)(service, marker),
    })),
    commands: isMac
      ? services.flatMap((service) => reload(service, pathOf(service)))
      : [systemctl("daemon-reload"), systemctl("enable", ...units), systemctl("restart", ...units)],
    secretFiles: connected.map(({ secretFile }) => secretFile),
    logFolders: isMac ? services.map(({ logFile }) => dirname(logFile)) : [],
    // A list such as PATH names no one file.
    protectedFolders: isMac
      ? protectedFoldersOf(
          usedPaths.filter((path) => !path.includes(":")),
          env,
        )
      : [],
  };
}

/**
 * Gives a service this shell's proxy and certificates. A unit is shown by its manager, and is often kept among dotfiles,
 * so a proxy's password goes into a private file.
 */
function withNetwork(service: Service, env: NodeJS.ProcessEnv) {
  const variables = Object.entries(networkVariablesOf(env));
  const exports = variables.filter(holdsProxyLogin).map(([name, value]) => `export ${name}=${shellLine([value])}\n`);
  const { PATH } = service.env;
  const path = secretFileOf(service, env);
  return {
    service: {
      ...service,
      argv: exports.length > 0 ? [...WITH_VARIABLES, path, ...service.argv] : service.argv,
      env: {
        ...service.env,
        ...(PATH && { PATH: stableSearchPath(PATH) }),
        ...Object.fromEntries(variables.filter((variable) => !holdsProxyLogin(variable))),
      },
    },
    secretFile: { path, content: exports.join("") || undefined },
  };
}

/** launchd opens the log itself, before Node runs, so the consent that Node has does not count. */
function withReachableLog(service: Service, env: NodeJS.ProcessEnv): Service {
  const isProtected = protectedFoldersOf([service.logFile], env).length > 0;
  const logFile = isProtected ? join(homeOf(env), "Library/Logs/herdbook", `${service.name}.log`) : service.logFile;
  return { ...service, logFile, env: { ...service.env, HERDBOOK_SERVICE_LOG: logFile } };
}

/** Stops a service and removes its file, whose path it gives. Nothing if it was not installed. */
export function removeService(
  disk: Disk,
  service: Named,
  marker: string,
  env: NodeJS.ProcessEnv,
  platform: NodeJS.Platform,
): string | undefined {
  const path = fileOf(service, env, platform);
  if (!disk.stat(path)) return undefined;
  refuseUnmanaged(disk, { files: [{ path }] }, marker);
  runAll(
    [platform === "darwin" ? bootOut(service) : systemctl("disable", "--now", unitOf(service))],
    env,
    "Nothing was removed, since",
  );
  disk.remove(path);
  disk.remove(secretFileOf(service, env));
  if (platform !== "darwin") runAll([systemctl("daemon-reload")], env, "The file is removed, but");
  return path;
}

type Named = Pick<Service, "name">;

const unitOf = ({ name }: Named) => `${name}.service`;
const systemctl = (...words: string[]) => ({ argv: ["systemctl", "--user", ...words] });
const secretFileOf = ({ name }: Named, env: NodeJS.ProcessEnv) => resolve(herdbookHome(env), "services", `${name}.env`);

export function servicesFolder(env: NodeJS.ProcessEnv, platform: NodeJS.Platform): string {
  return platform === "darwin" ? join(homeOf(env), "Library/LaunchAgents") : join(configHome(env), "systemd/user");
}

function fileOf(service: Named, env: NodeJS.ProcessEnv, platform: NodeJS.Platform): string {
  const name = platform === "darwin" ? `${launchdLabel(service)}.plist` : unitOf(service);
  return join(servicesFolder(env, platform), name);
}

export function refuseUnmanaged(disk: Disk, { files }: { files: { path: string }[] }, marker: string): void {
  const foreign = files.find(({ path }) => disk.readFile(path)?.includes(marker) === false);
  if (foreign) throw new FleetManagerError(`${foreign.path} is not one of this program's files. Move it away first.`);
}

export function deploy(disk: Disk, plan: Deployment, env: NodeJS.ProcessEnv): void {
  requireAccess(disk, plan.protectedFolders, env);
  for (const folder of plan.logFolders) disk.makeDirectory(folder);
  for (const { path, content } of [...plan.secretFiles, ...plan.files]) {
    if (content === undefined) {
      disk.remove(path);
      continue;
    }
    disk.makeDirectory(dirname(path));
    disk.replaceFile(path, content);
  }
  runAll(plan.commands, env, "The files are written, but");
}
