import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { showReadProgress } from "../../src/cli/shared/progress.js";
import { note } from "../../src/cli/shared/terminal.js";
import { systemClock } from "../../src/common/clock.js";
import { readProgress } from "../../src/store/progress.js";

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
  onTestFinished(showReadProgress());
  const readAt = (ms, share?) => {
    now = ms;
    readProgress.publish({ path: "/a\u001b[2J/ledger.jsonl", share });
  };
  readAt(100, 0.1);
  readAt(500, 0.25);
  note("said");
  readAt(700, 0.5);
  readAt(1200, 0.75);
  readAt(1300);
  readAt(5000, 0.1);
  expect(screen.replaceAll("\u001b[K", "~")).toBe("\r25% of /a/ledger.jsonl~\r~said\n\r75% of /a/ledger.jsonl~\r~");
});
