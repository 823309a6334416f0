import type { ComponentChildren } from "preact";
import { localTime, nextRunFrom, timeFrom } from "../../../audit/wording.js";
import type { Query } from "../../query.js";
import { useHref, useNow } from "../data/scene.js";
import { spaced } from "../format.js";

const TONES = {
  good: ["completed", "accepted", "coordinated", "passed", "online"],
  busy: ["running", "active", "sending", "sent", "claimed"],
  warn: ["cancelled", "stopping", "delivery_unknown", "backed off", "stale", "trouble", "queued", "draining"],
  bad: ["failed", "error", "collision", "failure", "unreachable"],
};

export const toneOf = (state = "") =>
  Object.entries(TONES).find(([, states]) => states.includes(state))?.[0] ?? "quiet";

export function Badge({ state, children }: { state: string; children?: ComponentChildren }) {
  return <span class={`badge ${toneOf(state)}`}>{children ?? spaced(state)}</span>;
}

interface LinkProps {
  page: string;
  id?: string;
  query?: Query;
  /** The link's text. Defaults to the id. */
  children?: ComponentChildren;
}

export function Link({ page, id, query, children }: LinkProps) {
  return (
    <a href={useHref()(page, id, query)} class={children || page === "agents" ? undefined : "id"}>
      {children ?? id}
    </a>
  );
}

export function Time({ at, text = timeFrom }: { at: string; text?: typeof timeFrom }) {
  return (
    <time dateTime={at} title={localTime(at)}>
      {text(useNow(), at)}
    </time>
  );
}

export function NextRun({ at, isFleetRunning }: { at: string; isFleetRunning: boolean }) {
  return <Time at={at} text={(now) => nextRunFrom(now, at, isFleetRunning)} />;
}
