import { type Readable, Transform } from "node:stream";
import ndjson from "ndjson";

/**
 * The values on a socket or pipe, one for each line of JSON. The stream fails with a `RangeError` at a line of more
 * than `longestLine` characters, and with a plain `Error` at one that is not JSON. The source stays open.
 */
export function parseJsonLines(source: Readable, longestLine: number): Readable {
  const values = ndjson.parse();
  const lines = wholeLines(longestLine).on("error", (error) => values.destroy(error));
  source.setEncoding("utf8").on("close", () => lines.end());
  // What is still sent is dropped, so that the sender can finish and read an answer.
  values.on("close", () => source.unpipe(lines).resume());
  return source.pipe(lines).pipe(values);
}

/** ndjson searches all of an unfinished line again at each chunk, and its `maxLength` misses the last one. */
function wholeLines(longestLine: number): Transform {
  let unfinished = "";
  return new Transform({
    decodeStrings: false,
    transform(chunk: string, _, done) {
      const lines = chunk.split("\n");
      lines[0] = unfinished + lines[0];
      if (lines.some((line) => line.length > longestLine))
        return done(new RangeError(`A line is longer than the limit of ${longestLine} characters.`));
      unfinished = lines.pop() ?? "";
      done(null, lines.length > 0 ? `${lines.join("\n")}\n` : undefined);
    },
    flush: (done) => done(null, unfinished),
  });
}
