import { json } from "node:stream/consumers";
import { parse } from "dotenv";
import { asObject } from "../../adapters/json-lines.js";
import { Mask } from "../../adapters/mask.js";
import { isDistinctive, variablesWhere } from "../../config/secrets.js";
import { readTextFile } from "../../config/text-file.js";

// A program that Claude Code runs as a hook after each shell command, before the model sees what was printed. A deny
// rule stops only the commands that name `.env`, and others that read it, such as `grep -r`, need no approval.

async function maskWithheldTokens(dotenvFile = ""): Promise<void> {
  const output = asObject(await json(process.stdin))?.tool_response;
  const file = readTextFile(dotenvFile);
  const dotenv = parse("text" in file ? file.text : "");
  // This process has the model's environment, so any variable missing from it was withheld from the model.
  const withheld = variablesWhere(dotenv, (name, value) => !(name in process.env) && isDistinctive(value));
  const updatedToolOutput = new Mask(withheld.map((name) => dotenv[name]?.trim() ?? "")).data(output);
  process.stdout.write(JSON.stringify({ hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput } }));
}

void maskWithheldTokens(process.argv[2]);
