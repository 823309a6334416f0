import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { homeOf } from "../../config/home.js";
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
  if (platform === "darwin") {
    const domain = `gui/${process.getuid?.()}`;
    const pathOf = (service: Service) => join(homeOf(env), "Library/LaunchAgents", `${launchdLabel(service)}.plist`);
    return {
      files: services.map((service) => ({ path: pathOf(service), content: launchdAgent(service, marker) })),
      commands: services.flatMap((service) => [
        { argv: ["launchctl", "bootout", `${domain}/${launchdLabel(service)}`], mayFail: true },
        { argv: ["launchctl", "bootstrap", domain, pathOf(service)] },
      ]),
    };
  }
  const folder = join(env.XDG_CONFIG_HOME || join(homeOf(env), ".config"), "systemd/user");
  const units = services.map(({ name }) => `${name}.service`);
  return {
    files: services.map((service) => ({
      path: join(folder, `${service.name}.service`),
      content: systemdUnit(service, marker),
    })),
    commands: [["daemon-reload"], ["enable", ...units], ["restart", ...units]].map((words) => ({
      argv: ["systemctl", "--user", ...words],
    })),
  };
}

export function refuseUnmanaged(disk: Disk, { files }: Deployment, marker: string): void {
  const foreign = files.find(({ path }) => disk.readFile(path)?.includes(marker) === false);
  if (foreign) throw new FleetManagerError(`${foreign.path} is not one of this program's files. Move it away first.`);
}

export function deploy(disk: Disk, { files, commands }: Deployment, env: NodeJS.ProcessEnv): void {
  for (const { path, content } of files) {
    disk.makeDirectory(dirname(path));
    disk.replaceFile(path, content);
  }
  for (const {
    argv: [program = "", ...parameters],
    mayFail,
  } of commands) {
    const { status, stderr, error } = spawnSync(program, parameters, { env, encoding: "utf8", timeout: 120_000 });
    if (status === 0 || mayFail) continue;
    throw new FleetManagerError(
      `The files are written, but \`${[program, ...parameters].join(" ")}\` failed: ${error?.message ?? stderr.trim()}`,
    );
  }
}
