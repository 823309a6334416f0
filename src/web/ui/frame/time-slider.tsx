import { useContext, useRef } from "preact/hooks";
import { localTime, timeFrom } from "../../../audit/wording.js";
import { isoTime } from "../../../events/commit.js";
import type { EntryView } from "../../entry-view.js";
import { PresentContext, useNow, useScene } from "../data/scene.js";
import { share } from "../format.js";
import { ExactMoment } from "./exact-moment.js";

const STEPS = 500;
/** Each step must be at least a millisecond. */
const SHORTEST_SPAN_MS = 1000;
const HOUR_MS = 3_600_000;

// The scale is nearly linear for the last hour and logarithmic beyond, so a year's history leaves room for today.
const scaled = (agoMs: number) => Math.log1p(agoMs / HOUR_MS);
const unscaled = (distance: number) => Math.expm1(distance) * HOUR_MS;

export function TimeSlider({ latest }: { latest?: EntryView }) {
  const { at, frame, refine } = useScene();
  const [presentMs, shownMs] = [useContext(PresentContext), useNow()];
  const firstMs = frame?.firstMs ?? presentMs;
  // Freeze the scale while showing the past. If it kept growing, a step back could land on a later time.
  const end = useRef(presentMs);
  end.current = at ? Math.min(presentMs, Math.max(end.current, shownMs)) : presentMs;
  const endMs = end.current;
  const stepLength = scaled(Math.max(SHORTEST_SPAN_MS, endMs - firstMs)) / STEPS;
  const step = at ? Math.max(0, STEPS - Math.max(1, Math.round(scaled(endMs - shownMs) / stepLength))) : STEPS;
  const goTo = (to: number) =>
    refine({ at: to < STEPS ? isoTime(endMs - Math.round(unscaled((STEPS - to) * stepLength))) : undefined });
  const shown = localTime(isoTime(shownMs));
  const present = frame?.isFixture ? "As recorded" : "Live";
  return (
    <section class={at ? "slider past" : "slider"} aria-label="Time">
      <ExactMoment />
      <div class="track">
        <input
          type="range"
          aria-label="Moment shown"
          aria-valuetext={at ? shown : present}
          min={0}
          max={STEPS}
          value={step}
          style={{ "--filled": share(step / STEPS) }}
          onInput={({ currentTarget }) => goTo(currentTarget.valueAsNumber)}
        />
        <small>{localTime(isoTime(firstMs)).slice(0, 16)}</small>
        <small>{at ? timeFrom(presentMs, isoTime(shownMs)) : (latest?.text ?? "Drag to go back in time")}</small>
      </div>
      {at ? (
        <button type="button" onClick={() => goTo(STEPS)}>
          Back to now
        </button>
      ) : (
        <strong>{present}</strong>
      )}
    </section>
  );
}
