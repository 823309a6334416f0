import { createHash } from "node:crypto";
import type { Contents } from "../src/adapters/program/pack.js";

/** Joins the files of a build, as the loader reads them. */
export function packOf(files: Map<string, string>): { id: string; text: string } {
  const places: Contents["files"] = {};
  let offset = 0;
  for (const [name, text] of files) {
    const start = offset;
    offset += Buffer.byteLength(text);
    places[name] = [start, offset];
  }
  const body = [...files.values()].join("");
  const contents: Contents = { id: createHash("sha256").update(body).digest("hex"), files: places };
  return { id: contents.id, text: `${JSON.stringify(contents)}\n${body}` };
}
