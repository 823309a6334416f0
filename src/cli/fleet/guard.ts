import { denial } from "../../adapters/edit-guard/protocol.js";
import { systemHost } from "../../adapters/host.js";
import { reasonToDeny } from "../../workspaces/guard.js";
import { jsonLine, write } from "../shared/terminal.js";

export async function guard(): Promise<void> {
  const chunks: Buffer[] = [];
  for await (const chunk of process.stdin) chunks.push(chunk);
  const reason = reasonToDeny(systemHost, process.env, Buffer.concat(chunks).toString());
  if (reason) await write(jsonLine(denial(reason)));
}
