import { join, resolve } from "node:path";
import { exec } from "../adapters/exec.js";
import { Herdr } from "../adapters/herdr/client.js";
import { parseObject } from "../adapters/json-lines.js";
import { findProgram } from "../adapters/processes/find-program.js";
import { codexHome, herdbookHome } from "../config/home.js";
import type { Role } from "../events/registry.js";
import type { Dispatch } from "./dispatch.js";
import { pinnedCommand } from "./prompts.js";
import { hasWrapper, launchArgv } from "./roles/foreground.js";

// Codex's sandbox refuses every Unix socket unless it allows all of the network, and the bridge needs Herdr's.
// Leaving the sandbox is the operator's decision, so this only finds out, by asking Codex itself, and says what to do.

const NO_SANDBOX = ["--yolo", "--dangerously-bypass-approvals-and-sandbox"];
/** In the sandbox, `console.log` to a parent that is Node prints nothing. */
const PROBE = `net.connect(process.argv[1], () => process.exit()).on("error", ({ code }) => fs.writeSync(1, code))`;
const SANDBOX_MODE = /^sandbox_mode\s*=\s*["']([\w-]+)/m;
const TIMEOUT_MS = 20_000;

/** What to tell the operator, if any of these Codex roles would be refused when it answers a hop. */
export async function bridgeRefusal(dispatch: Dispatch, roles: Role[]): Promise<string | undefined> {
  const refused = [];
  for (const role of roles) if (await isRefused(dispatch, role)) refused.push(role.name);
  if (refused.length === 0) return undefined;
  // A prompt names HERDBOOK_HOME only if its sender had it set.
  const bare = bridgeWords(dispatch).filter((word) => !word.startsWith("HERDBOOK_HOME="));
  const rules = [bare, bare.toSpliced(2, 0, `HERDBOOK_HOME=${herdbookHome(dispatch.env)}`)].map(
    (words) => `prefix_rule(pattern=${JSON.stringify(words)}, decision="allow")`,
  );
  const file = join(codexHome(dispatch.env), "rules/herdr-dispatch.rules");
  return [
    `Codex's sandbox refuses Herdr's socket, so no hop can be answered by ${refused.join(", ")}.`,
    `To let that one command run outside the sandbox, put these lines in ${file} and restart Codex:`,
    ...rules,
  ].join("\n");
}

async function isRefused(dispatch: Dispatch, role: Role): Promise<boolean> {
  const { env, host } = dispatch;
  const argv = launchArgv(role);
  const [name = ""] = argv;
  const program = name.includes("/") ? resolve(role.cwd, name) : findProgram(name, env.PATH);
  // There is no way to know which arguments a wrapper passes on.
  if (hasWrapper(role) || !program || argv.some((word) => NO_SANDBOX.includes(word))) return false;
  const codex = async (...words: string[]) => {
    const { exitCode, stdout } = await exec(program, words, { cwd: role.cwd, env, timeout: TIMEOUT_MS });
    return exitCode === 0 ? stdout.trim() : undefined;
  };

  const folders = [join(role.cwd, ".codex"), codexHome(env), "/etc/codex"];
  const rules = folders.flatMap((folder) =>
    host.disk
      .list(join(folder, "rules"))
      .flatMap((name) => (name.endsWith(".rules") ? `--rules=${folder}/rules/${name}` : [])),
  );
  const verdict = await codex("execpolicy", "check", ...rules, ...bridgeWords(dispatch));
  if (parseObject(verdict ?? "")?.decision === "allow") return false;

  const profile = optionIn(argv, "-p", "--profile");
  const configs = folders.map((folder) => join(folder, "config.toml"));
  if (profile) configs.splice(1, 0, join(codexHome(env), `${profile}.config.toml`));
  const mode = optionIn(argv, "-s", "--sandbox");
  const probe = (...settings: string[]) =>
    codex(
      ...["sandbox", "--config=analytics.enabled=false", ...(profile ? [`--profile=${profile}`] : []), ...settings],
      ...["--", process.execPath, "-e", PROBE, new Herdr(host.clock, env).socket],
    );
  if (!mode && (await probe()) !== "EPERM") return false;
  // `codex sandbox` follows a permission profile by itself, but the older `sandbox_mode` only if it is passed.
  const configured = configs.map((file) => SANDBOX_MODE.exec(String(host.disk.readFile(file)))?.[1]).find(Boolean);
  return (await probe(`--config=sandbox_mode=${JSON.stringify(mode ?? configured ?? "workspace-write")}`)) === "EPERM";
}

/** The start of each prompt's command, as Codex splits it into words. */
function bridgeWords(dispatch: Dispatch): string[] {
  const quoted = pinnedCommand(dispatch, ["event", "bridge"]).match(/(?:'[^']*'|\\'|[^ '])+/g) ?? [];
  return quoted.map((word) => word.replace(/'([^']*)'|\\(')/g, "$1$2"));
}

function optionIn(argv: string[], ...names: string[]): string | undefined {
  const words = argv.flatMap((word) => word.split(/=(.*)/s, 2));
  const index = words.findLastIndex((word) => names.includes(word));
  return index < 0 ? undefined : words[index + 1];
}
