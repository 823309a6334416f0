import { duration, localTime } from "../../../audit/wording.js";
import { isoTime } from "../../../events/commit.js";
import type { Views } from "../../views.js";
import { useHref, useScene } from "../data/scene.js";
import { share } from "../format.js";
import { Legend } from "./chart.js";
import { Link, toneOf } from "./marks.js";
import { Some } from "./paging.js";
import { Empty } from "./states.js";

const TICKS = [0, 0.25, 0.5, 0.75, 1];
const [MINUTE_MS, DAY_MS] = [60_000, 86_400_000];
const STATUSES = ["running", "completed", "failed", "cancelled"];

/** The bars are not tab stops, since there can be hundreds, and each agent's page lists the same jobs. */
export function Lanes({ timeline }: { timeline: Views["overview"]["timeline"] }) {
  const [{ frame }, href] = [useScene(), useHref()];
  if (timeline.lanes.length === 0) return <Empty title="No job ran in this span" />;
  // Start at the first commit, or a new fleet's jobs would be squeezed against the right edge.
  const fromMs = Math.max(timeline.fromMs, frame?.firstMs ?? 0);
  const spanMs = Math.max(1, timeline.toMs - fromMs);
  const placeOf = (ms: number) => Math.max(0, Math.min(1, (ms - fromMs) / spanMs));
  const [cutFrom, cutTo] = spanMs > DAY_MS ? [5, 16] : [11, spanMs > 10 * MINUTE_MS ? 16 : 19];
  const lanes = timeline.lanes.toSorted((a, b) => a.agent.localeCompare(b.agent));
  return (
    <Some of={lanes} first={12}>
      {(shown) => (
        <div class="lanes padded">
          {shown.map(({ agent, jobs }) => (
            <div key={agent}>
              <Link page="agents" id={agent} />
              <div class="lane">
                {jobs.map(({ jobId, status, fromMs: startMs, toMs: endMs }) => (
                  <a
                    key={jobId}
                    href={href("jobs", jobId)}
                    tabIndex={-1}
                    class={toneOf(status)}
                    title={`${jobId}: ${status}, ${duration(Math.max(0, endMs - startMs))}`}
                    style={{ right: share(1 - placeOf(endMs)), width: share(placeOf(endMs) - placeOf(startMs)) }}
                  >
                    <span class="unseen">{jobId}</span>
                  </a>
                ))}
              </div>
            </div>
          ))}
          <div>
            <span />
            <div class="ticks">
              {TICKS.map((tick) => (
                <small key={tick}>{localTime(isoTime(fromMs + tick * spanMs)).slice(cutFrom, cutTo)}</small>
              ))}
            </div>
          </div>
          <Legend series={STATUSES.map((name) => ({ name, tone: toneOf(name) }))} />
          {timeline.isShortened && <small>The span has too many jobs to draw, so only its end is shown.</small>}
        </div>
      )}
    </Some>
  );
}
