import { writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { configIn } from "../../config/discover.js";
import { FleetManagerError } from "../../errors/base.js";
import { plain, print, printJson } from "../shared/terminal.js";

const template = (name: string) => `version: 1

fleet:
  name: ${JSON.stringify(name)}

defaults:
  timeout: 1h

agents:
  # Any program can be an agent. This one needs no account.
  - name: hello
    command: [sh, -c, 'echo "Hello from $(pwd) at $(date)"']
    schedules:
      every-minute:
        interval: 1m

  # A Claude Code agent. Try it with \`herdbook trigger reviewer\`, then enable its schedule.
  - name: reviewer
    prompt: Read this project and name the three things most worth fixing.
    tools: [Read, Glob, Grep]
    max_turns: 20
    schedules:
      weekday-mornings:
        cron: "0 9 * * MON-FRI"
        enabled: false
`;

export async function initFleet(options: { name?: string; force?: boolean; json?: boolean }): Promise<void> {
  const existing = configIn(".");
  const configPath = resolve(existing ?? "herdctl.yaml");
  if (existing && !options.force) throw new FleetManagerError(`${configPath} already exists. --force overwrites it.`);
  writeFileSync(configPath, template(options.name ?? basename(process.cwd())));
  if (options.json) return printJson({ success: true, configPath });
  print(
    `Wrote ${plain(configPath)}\n\n  herdbook trigger hello   runs an agent now\n  herdbook start           runs the schedules`,
  );
}
