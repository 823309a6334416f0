import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { configHome, homeOf } from "../../config/home.js";
import { FleetManagerError } from "../../errors/base.js";
import type { Disk } from "../../store/disk.js";
import { launchdAgent, launchdLabel, type Service, systemdUnit } from "./units.js";

/** All that an installation does, so that it can be shown before it is done. */
export interface Deployment {
  files: { path: string; content: string }[];
  commands: { argv: string[]; mayFail?: boolean }[];
}

export function planServices(
  services: Service[],
  marker: string,
  env: NodeJS.ProcessEnv,
  platform: NodeJS.Platform,
): Deployment {
  const pathOf = (service: Service) => fileOf(service, env, platform);
  const render = platform === "darwin" ? launchdAgent : systemdUnit;
  const files = services.map((service) => ({ path: pathOf(service), content: render(service, marker) }));
  if (platform === "darwin") {
    const commands = services.flatMap((service) => [
      bootOut(service),
      { argv: ["launchctl", "bootstrap", launchdDomain(), pathOf(service)] },
    ]);
    return { files, commands };
  }
  const units = services.map(unitOf);
  return {
    files,
    commands: [systemctl("daemon-reload"), systemctl("enable", ...units), systemctl("restart", ...units)],
  };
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
  if (platform !== "darwin") runAll([systemctl("daemon-reload")], env, "The file is removed, but");
  return path;
}

type Named = Pick<Service, "name">;

const unitOf = ({ name }: Named) => `${name}.service`;
const systemctl = (...words: string[]) => ({ argv: ["systemctl", "--user", ...words] });
const launchdDomain = () => `gui/${process.getuid?.()}`;
const bootOut = (service: Named) => ({
  argv: ["launchctl", "bootout", `${launchdDomain()}/${launchdLabel(service)}`],
  mayFail: true,
});

function fileOf(service: Named, env: NodeJS.ProcessEnv, platform: NodeJS.Platform): string {
  if (platform === "darwin") return join(homeOf(env), "Library/LaunchAgents", `${launchdLabel(service)}.plist`);
  return join(configHome(env), "systemd/user", unitOf(service));
}

export function refuseUnmanaged(disk: Disk, { files }: { files: { path: string }[] }, marker: string): void {
  const foreign = files.find(({ path }) => disk.readFile(path)?.includes(marker) === false);
  if (foreign) throw new FleetManagerError(`${foreign.path} is not one of this program's files. Move it away first.`);
}

export function deploy(disk: Disk, { files, commands }: Deployment, env: NodeJS.ProcessEnv): void {
  for (const { path, content } of files) {
    disk.makeDirectory(dirname(path));
    disk.replaceFile(path, content);
  }
  runAll(commands, env, "The files are written, but");
}

function runAll(commands: Deployment["commands"], env: NodeJS.ProcessEnv, lead: string): void {
  for (const {
    argv: [program = "", ...parameters],
    mayFail,
  } of commands) {
    const { status, stderr, error } = spawnSync(program, parameters, { env, encoding: "utf8", timeout: 120_000 });
    if (status === 0 || mayFail) continue;
    throw new FleetManagerError(
      `${lead} \`${[program, ...parameters].join(" ")}\` failed: ${error?.message ?? stderr.trim()}`,
    );
  }
}
