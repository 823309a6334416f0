import { readFileSync } from "node:fs";
import { SourceMap, type SourceOrigin } from "node:module";
import { join } from "node:path";
import { type Build, MAPS_FILE, type SourceMaps } from "./pack.js";

/**
 * Puts source files and lines in place of the chunks in each stack trace. Node applies source maps only to what its own
 * loader compiled. V8 formats a trace when it is first read, so until then this costs nothing.
 */
export function mapStackTraces(build: Build): void {
  const format = Error.prepareStackTrace;
  let maps: SourceMaps["chunks"] | undefined;

  function sourceOf(position: string, chunk: string, line: string, column: string): string {
    maps ??= readMaps(build);
    const payload = maps[chunk];
    const origin: Partial<SourceOrigin> = payload
      ? new SourceMap(payload).findOrigin(Number(line), Number(column))
      : {};
    return origin.fileName ? `${origin.fileName}:${origin.lineNumber}:${origin.columnNumber}` : position;
  }

  Error.prepareStackTrace = (error, frames) => {
    const trace = format(error, frames);
    const position = new RegExp(`${RegExp.escape(join(build.folder, "chunks/"))}([^:/]+):(\\d+):(\\d+)`, "g");
    return typeof trace === "string" ? trace.replace(position, sourceOf) : trace;
  };
}

/** None if the package is gone, or now holds another build. */
function readMaps({ folder, id }: Build): SourceMaps["chunks"] {
  try {
    const json = process.getBuiltinModule("node:zlib").gunzipSync(readFileSync(join(folder, MAPS_FILE)));
    const maps: SourceMaps = JSON.parse(json.toString());
    return maps.id === id ? maps.chunks : {};
  } catch {
    return {};
  }
}
