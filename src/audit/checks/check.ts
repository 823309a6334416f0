import type { Check } from "../../workspaces/contracts.js";

export type { Check };

/** A problem, and the command that fixes it. */
export interface Finding {
  detail: string;
  fix: string;
  isWarning?: boolean;
  agent?: string;
  jobId?: string;
  eventId?: string;
}

/** Findings, keyed by the name of their check. */
export type Findings = Record<string, Finding[]>;

/** Work that has waited longer than this is reported as stalled. */
export const STALLED_MS = 60_000;

const MOST_FINDINGS_SHOWN = 20;

/** `passed` is the detail shown if there are no findings. Each finding and each distinct fix gets a line. */
export function checkOf(name: string, findings: Finding[], passed = "none"): Check {
  if (findings.length === 0) return { name, status: "pass", detail: passed };
  const shown = findings.slice(0, MOST_FINDINGS_SHOWN);
  const more = findings.length > shown.length ? [`and ${findings.length - shown.length} more`] : [];
  return {
    name,
    status: findings.every(({ isWarning }) => isWarning) ? "warn" : "fail",
    detail: [...shown.map(({ detail }) => detail), ...more].join("\n"),
    fix: [...new Set(shown.map(({ fix }) => fix))].join("\n"),
  };
}

export function fixtureCheck(recordedAt: string | undefined): Check {
  const detail = `on: every answer is as recorded at ${recordedAt}, and says nothing of this machine`;
  return checkOf("fixture_mode", recordedAt ? [{ detail, fix: "Leave out --fixture", isWarning: true }] : [], "off");
}
