import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { Dice } from "./dice.js";

const ZONES = ["America/Denver", "Asia/Kolkata", "Europe/Lisbon", "Pacific/Auckland"];
const TOOLS = ["Read", "Edit", "Grep", "Glob", "Bash(git *)", "Bash(npm test)", "WebFetch"];
const AGENTS_PER_FOLDER = 5;

/** The agents that the benchmark names. The rest are drawn. */
const NAMED = [
  { name: "instant", command: ["true"], schedules: { check: { interval: "30d" } } },
  { name: "held", command: ["sleep", "600"], workspace_claim: "off" },
  { name: "tracker", command: ["true"], work_source: { command: ["true"] } },
  { name: "chat", runtime: "sdk", working_directory: "work/chat", prompt: "Say hello." },
];

/** A file for each agent, of the kinds that people write. Nothing in it comes due for a day after it has run. */
export function writeConfig(fleet: string, agents: number): void {
  const dice = new Dice("config");
  mkdirSync(join(fleet, "agents"), { recursive: true });
  mkdirSync(join(fleet, "work/chat"), { recursive: true });
  const entries = Array.from({ length: agents - NAMED.length }, (_, index) => {
    const [name, folder] = [`agent-${index}`, `work/service-${Math.floor(index / AGENTS_PER_FOLDER)}`];
    mkdirSync(join(fleet, folder), { recursive: true });
    const agent = { name, working_directory: `../${folder}`, ...settings(dice) };
    writeFileSync(join(fleet, `agents/${name}.yaml`), stringify(agent));
    return { path: `agents/${name}.yaml`, overrides: dice.chance(0.1) ? { max_turns: 5 } : undefined };
  });
  const named = NAMED.map((agent) => ({ runtime: "command", ...agent }));
  const config = {
    fleet: { name: "shop" },
    defaults: { runtime: "cli", timeout: "45m" },
    agents: [...entries, ...named],
  };
  writeFileSync(join(fleet, "herdctl.yaml"), stringify(config));
}

function settings(dice: Dice) {
  const sometimes = <Value>(probability: number, value: Value) => (dice.chance(probability) ? value : undefined);
  return {
    description: dice.text(30),
    model: sometimes(0.6, dice.pick(["sonnet", "opus", "haiku"])),
    max_turns: sometimes(0.5, dice.between(5, 80)),
    system_prompt: sometimes(0.2, dice.text(400)),
    allowed_tools: sometimes(
      0.5,
      TOOLS.filter(() => dice.chance(0.5)),
    ),
    mcp_servers: sometimes(0.1, { tickets: { command: "tickets", env: { TOKEN: "$" + "{TICKETS_TOKEN:-none}" } } }),
    hooks: sometimes(0.1, { on_error: [{ type: "shell", command: "./page.sh" }] }),
    budget: sometimes(0.1, { per_day: dice.between(50, 500) }),
    schedules: { check: schedule(dice), deep: sometimes(0.2, schedule(dice)) },
  };
}

function schedule(dice: Dice) {
  const prompt = dice.text(120);
  if (dice.chance(0.4)) return { interval: `${dice.between(26, 200)}h`, prompt };
  const weekday = (new Date().getUTCDay() + dice.between(3, 4)) % 7;
  const timezone = dice.chance(0.3) ? dice.pick(ZONES) : undefined;
  return { cron: `${dice.below(60)} ${dice.below(24)} * * ${weekday}`, timezone, prompt };
}
