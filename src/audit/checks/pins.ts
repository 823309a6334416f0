import { basename, join } from "node:path";
import { HOOKED_PROGRAMS, installedHooks } from "../../adapters/edit-guard/settings.js";
import { CERTIFICATE_VARIABLES } from "../../adapters/network-variables.js";
import { servicesFolder, WITH_VARIABLES } from "../../adapters/services/deployment.js";
import { readLaunchdAgent, readSystemdUnit } from "../../adapters/services/read-unit.js";
import { shellLine, shellWords } from "../../adapters/shell.js";
import type { Environment } from "../../config/home.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Disk } from "../../store/disk.js";
import { type Check, checkOf, type Finding } from "./check.js";

/** A herdbook command line that is stored in another program's settings. */
interface Pin {
  file: string;
  argv: string[];
  env?: Environment;
  /** The command that rewrites the setting. */
  fix: string;
}

interface Machine {
  disk: Disk;
  env: Environment;
  platform?: NodeJS.Platform;
  /** Dagu's folder of DAGs, where dispatch is in use. */
  dagsFolder?: string;
}

const OWN_SERVICE =
  /^(?:herdbook\.)?(?:herdbook-\w+|workspace-orchestrator|workspace-herdr-server)\.(?:service|plist)$/;
const OWN_SCRIPT = /^\/.*\/(?:herdbook|fleet|herdr-dispatch)\.cjs$/s;
/** The second path is the one that version 0.1.0 used. */
const PRESENCE_DAGS = ["herdr-dispatch-presence.yaml", "orchestrator/orchestrator-presence.yaml"];

/** Whether the paths that this user's services, edit guards and presence DAG name are still there. */
export function pinsCheck(machine: Machine): Check {
  const pins = [...servicePins(machine), ...guardPins(machine), ...dagPins(machine)];
  const findings = pins.flatMap((pin) => findingsOf(machine.disk, pin));
  return checkOf("pinned_paths", findings, pins.length > 0 ? "all found" : "no service or edit guard is installed");
}

function findingsOf(disk: Disk, { file, argv, env = {}, fix }: Pin): Finding[] {
  const script = argv.findIndex((word) => OWN_SCRIPT.test(word));
  const paths = [
    // The path of Node comes right before the script, whether or not there is a launcher.
    ...(script > 0 ? argv.slice(script - 1, script + 1) : []),
    wordAfter(argv, "--config"),
    wordAfter(argv, "--binary"),
    wordAfter(argv, WITH_VARIABLES.at(-1)),
    ...CERTIFICATE_VARIABLES.map((name) => env[name]),
  ];
  const gone = paths.filter((path) => path?.startsWith("/") && !bestEffort(() => disk.stat(path)));
  if (gone.length > 0) return gone.map((path) => ({ detail: `${file} names ${path}, which is gone`, fix }));
  // Version 0.1.0 ran Node itself, with no launcher before it.
  if (script !== 1) return [];
  return [{ detail: `${file} works only until ${argv[0]} moves, as in an upgrade of Node`, fix, isWarning: true }];
}

function servicePins({ disk, env, platform = process.platform }: Machine): Pin[] {
  const folder = servicesFolder(env, platform);
  const names = bestEffort(() => disk.list(folder)) ?? [];
  return names
    .filter((name) => OWN_SERVICE.test(name))
    .map((name) => {
      const file = join(folder, name);
      const unit = (platform === "darwin" ? readLaunchdAgent : readSystemdUnit)(textOf(disk, file));
      const fix = name.includes("workspace-") ? dispatchFix(unit.argv) : serviceFix(disk, file, unit.argv);
      return { file, ...unit, fix };
    });
}

function serviceFix(disk: Disk, file: string, argv: string[]): string {
  const isWorker = argv.includes("worker");
  const options = argv.filter((word) => /^--(?:name|labels|slots)=./.test(word));
  const [config = "", state = ""] = [wordAfter(argv, "--config"), wordAfter(argv, "--state")];
  if (bestEffort(() => disk.stat(config))) {
    const worker = isWorker ? ["--worker", ...options] : [];
    return shellLine(["herdbook", "service", "install", ...worker, "--config", config, "--state", state]);
  }
  // `herdbook service uninstall` cannot identify the service once its fleet is gone.
  const stop = file.endsWith(".plist")
    ? ["launchctl", "remove", basename(file, ".plist")]
    : ["systemctl", "--user", "disable", "--now", basename(file)];
  return `${shellLine(stop)}; ${shellLine(["rm", file])} # If the fleet has moved, run herdbook service install there`;
}

function dispatchFix(argv: string[]): string {
  const config = wordAfter(argv, "--config");
  return shellLine(["herdr-dispatch", "install", ...(config ? ["--config", config] : [])]);
}

function guardPins({ disk, env }: Machine): Pin[] {
  return Object.entries(HOOKED_PROGRAMS).flatMap(([program, settings]) => {
    const file = settings.file(env);
    const fix = `fleet hook install ${program}`;
    return installedHooks(textOf(disk, file)).map((command) => ({ file, argv: shellWords(command), fix }));
  });
}

function dagPins({ disk, dagsFolder }: Machine): Pin[] {
  const files = dagsFolder ? PRESENCE_DAGS.map((name) => join(dagsFolder, name)) : [];
  return files.flatMap((file) => {
    const command = /^ +run: ("env (?:[^"\\]|\\["\\])*")$/m.exec(textOf(disk, file))?.[1];
    const argv = command ? shellWords(JSON.parse(command)) : undefined;
    return argv ? { file, argv, fix: dispatchFix(argv) } : [];
  });
}

function wordAfter(argv: string[], word: string | undefined): string | undefined {
  return argv.find((_, index) => index > 0 && argv[index - 1] === word);
}

function textOf(disk: Disk, path: string): string {
  return bestEffort(() => disk.readFile(path))?.toString() ?? "";
}
