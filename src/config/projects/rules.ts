import { PROBE, referencedInputs } from "../../commands/freeze.js";
import { BUILTIN } from "../../commands/registry.js";
import type { KeyPath } from "../data.js";
import type { Reporter } from "../findings.js";
import type { LaunchSettings, ProjectsFile } from "./schema.js";

const ID = /^[a-z][a-z0-9_-]{0,63}$/;
const ID_EXPECTED = "expected an id of up to 64 small letters, digits, - and _, a letter first";
const MODEL_SETTING =
  /^(?:(?:-m|--model|--effort|--provider|--thinking) [\w/.:-]+|-c (?:model_reasoning_effort=(?:low|medium|high|xhigh)|service_tier=(?:fast|default)))$/;

/** The rules of `projects.yaml` that span several keys. */
export function checkRules({ computer, projects = {}, project_order: order }: ProjectsFile, report: Reporter): void {
  checkLaunch(computer.orchestrator, ["computer", "orchestrator"], report);
  const keys = new Map<string, string>();
  for (const [id, { orchestrator, tasks = {} }] of Object.entries(projects)) {
    const at = ["projects", id];
    if (!ID.test(id)) report.error(at, ID_EXPECTED);
    if (id === PROBE.project) report.error(at, "this id is kept for the read-only probe");
    const existing = keys.get(orchestrator.key);
    if (existing) report.error([...at, "orchestrator", "key"], `project ${existing} has the same key`);
    keys.set(orchestrator.key, id);
    checkLaunch(orchestrator, [...at, "orchestrator"], report);

    for (const [name, task] of Object.entries(tasks)) {
      const inputs = task.input_env ?? [];
      if (!ID.test(name)) report.error([...at, "tasks", name], ID_EXPECTED);
      if (new Set(inputs).size < inputs.length)
        report.error([...at, "tasks", name, "input_env"], "names an input twice");
      for (const key of ["entrypoint", "verify_entrypoint"] as const) {
        const unlisted = referencedInputs(task[key] ?? []).find((input) => !inputs.includes(input));
        if (unlisted !== undefined)
          report.error([...at, "tasks", name, key], `uses \${env:${unlisted}}, which input_env does not list`);
      }
    }
  }
  const enabled = enabledIds(projects);
  if (order && order.toSorted().join() !== enabled.join()) {
    report.error(["project_order"], `expected each enabled project once, and no other: ${enabled.join(", ")}`);
  }
}

export function enabledIds(projects: ProjectsFile["projects"] = {}): string[] {
  return Object.keys(projects)
    .filter((id) => projects[id]?.enabled)
    .sort();
}

function checkLaunch({ kind, launcher, args = [] }: LaunchSettings, at: KeyPath, report: Reporter): void {
  if (kind === BUILTIN && (launcher || args.length > 0))
    report.error([...at, "kind"], "a builtin role launches nothing, so it takes no launcher or args");
  // A launcher is typed into a terminal, where a control character would be a key press.
  if (launcher?.some((item) => ["-c", "-lc", "--command"].includes(item) || /\p{Cc}/u.test(item))) {
    report.error(
      [...at, "launcher"],
      "expected a program or a script, with no inline shell command or control character",
    );
  }
  for (let index = 0; index < args.length; index += 2) {
    if (MODEL_SETTING.test(args.slice(index, index + 2).join(" ")) && index + 1 < args.length) continue;
    report.error(
      [...at, "args", index],
      "expected -m, --model, --effort, --provider or --thinking with its value, or -c with model_reasoning_effort or service_tier. Other flags belong in launcher",
    );
  }
}
