/** What Claude Code or Codex acts on in a prompt before the model sees it. Each can occur in JSON only inside a string. */
const TRIGGERS = [
  // Would close the tag around the text.
  /</,
  // Attaches a file or an MCP resource, or names an agent or a plugin.
  /@/,
  // Loads a skill in Codex, and is a placeholder in the arguments of a slash command.
  /\$/,
  // A word that starts with a slash lets the model run a skill that only the user may.
  /(?<=[\s"'])\//,
  // Runs a shell command, in the arguments of a slash command.
  /!(?=`)|(?<=`)!/,
  // Keywords such as ultrathink and ultracode, which raise the effort or start more agents.
  /u(?=ltra)/,
];
const ANY_TRIGGER = new RegExp(TRIGGERS.map(({ source }) => source).join("|"), "gi");

/**
 * The one way for text that the operator did not write to enter a prompt. It is JSON with the same value, in which
 * whatever an agent program would act on is a `\u` escape. The operator's own part of the prompt keeps its effects.
 */
export function inertJson(value: object | string): string {
  return JSON.stringify(value, undefined, 2).replace(
    ANY_TRIGGER,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
