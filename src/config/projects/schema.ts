import * as z from "zod/mini";
import { BUILTIN } from "../../commands/registry.js";
import { block, flag, listOf, mapOf, oneOf, optionals, textWhere, wholeNumber } from "../values.js";

const matching = (pattern: RegExp, expected: string) =>
  textWhere((value) => pattern.test(value), `expected ${expected}`);

const word = matching(/^[^\0]*$/, "text with no NUL");
const prose = matching(/^[^\0]*\S[^\0]*$/, "text that is not empty");
const path = matching(/^(?:~$|~?\/)[^\0\n]*$/, "an absolute path, or one that starts with ~/");
const ARGV_EXPECTED = "expected a program and its arguments, such as [node, scripts/digest.js]";
const argv = listOf(word, ARGV_EXPECTED).check(z.refine(([program]) => Boolean(program), ARGV_EXPECTED));

const launch = {
  kind: oneOf(["codex", "claude", "pi", "grok", BUILTIN]),
  ...optionals({ launcher: argv, args: listOf(word) }),
};

const task = block({
  entrypoint: argv,
  scope: prose,
  ...optionals({
    verify_entrypoint: argv,
    timeout_seconds: wholeNumber(1, 7200),
    same_day: flag,
    input_env: listOf(matching(/^[A-Z][A-Z0-9_]{0,63}$/, "a variable's name in capitals, such as RUN_ID")),
  }),
});

const project = block({
  enabled: flag,
  path: prose,
  orchestrator: block({
    key: matching(
      /^[a-z](?:[a-z0-9-]{0,9}[a-z0-9])?$/,
      "up to 11 small letters, digits and inner hyphens, a letter first",
    ),
    ...launch,
  }),
  ...optionals({ description: prose, workspace: block(optionals({ label: prose })), tasks: mapOf(task) }),
});

export const projectsSchema = block({
  version: wholeNumber(1, 1),
  computer: block({
    id: matching(/^[a-z0-9]+(?:-[a-z0-9]+)*$/, "small letters and digits, with single hyphens between them"),
    mode: oneOf(["standalone", "bound"]),
    orchestrator: block(launch),
    ...optionals({ timezone: prose }),
  }),
  ...optionals({
    transport: block(optionals({ broker_socket: path })),
    runtime: block(
      optionals({
        poll_seconds: wholeNumber(10, 300),
        hop_timeout_seconds: wholeNumber(1, 86_400),
        broker_state_dir: path,
        execution_state_dir: path,
      }),
    ),
    binding: block(
      optionals({ dotfiles_dir: path, idea_dir: path, hosts_dir: path, identity_file: path, dags_dir: path }),
    ),
    project_order: listOf(word),
    projects: mapOf(project),
  }),
});

export type ProjectsFile = z.output<typeof projectsSchema>;
export type LaunchSettings = ProjectsFile["computer"]["orchestrator"];
