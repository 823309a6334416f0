import { afterEach, expect, test, vi } from "vitest";
import { withProgress } from "../../src/cli/shared/progress.js";
import { note } from "../../src/cli/shared/terminal.js";
import { systemClock } from "../../src/common/clock.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

test("only a long reading of a ledger shows progress, which gives way to output and is wiped at the end", () => {
  let [now, screen] = [0, ""];
  vi.stubEnv("TERM", "xterm");
  vi.spyOn(systemClock, "monotonic").mockImplementation(() => now);
  vi.spyOn(process.stderr, "write").mockImplementation((text) => {
    screen += text;
    return true;
  });
  const disk = withProgress({ open: () => ({ info: () => ({ size: 1000 }), read() {}, close() {} }) });
  const file = disk.open("/a\u001b[2J/ledger.jsonl", "read");
  const readAt = (ms, offset) => {
    now = ms;
    file.read(offset, 1);
  };
  readAt(100, 100);
  readAt(500, 250);
  note("said");
  readAt(700, 500);
  readAt(1200, 750);
  file.close();
  expect(screen.replaceAll("\u001b[K", "~")).toBe("\r25% of /a/ledger.jsonl~\r~said\n\r75% of /a/ledger.jsonl~\r~");
});
