import type { OpenFile } from "./disk.js";

const NEAR_BYTES = 8 * 1024;
const WINDOW_BYTES = 64 * 1024;

/** For bytes that no longer change. Reads that go backward in short steps are served from one larger read. */
export function readingBehind(file: OpenFile): Pick<OpenFile, "read"> {
  let [start, window]: [number, Buffer] = [0, Buffer.alloc(0)];
  return {
    read(offset, length) {
      if (offset < start || offset + length > start + window.length) {
        const isNear = offset < start && start - offset <= NEAR_BYTES;
        start = isNear ? Math.max(0, offset - WINDOW_BYTES) : offset;
        window = file.read(start, offset + length - start);
      }
      return window.subarray(offset - start, offset - start + length);
    },
  };
}
