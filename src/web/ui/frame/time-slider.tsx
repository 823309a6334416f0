import { useContext } from "preact/hooks";
import { localTime, timeFrom } from "../../../audit/wording.js";
import type { EntryView } from "../../views.js";
import { PresentContext, useNow, useScene } from "../data/scene.js";
import { isoOf, share } from "../format.js";

const STEPS = 500;
const HOUR_MS = 3_600_000;

// The scale is near even for the last hour and logarithmic beyond, so a year's history leaves room for today.
const scaled = (agoMs: number) => Math.log1p(agoMs / HOUR_MS);
const unscaled = (distance: number) => Math.expm1(distance) * HOUR_MS;

export function TimeSlider({ latest }: { latest?: EntryView }) {
  const { at, frame, refine } = useScene();
  const [presentMs, shownMs] = [useContext(PresentContext), useNow()];
  const firstMs = frame?.firstMs ?? presentMs;
  const stepLength = scaled(Math.max(1, presentMs - firstMs)) / STEPS;
  const step = at ? Math.max(0, STEPS - Math.max(1, Math.round(scaled(presentMs - shownMs) / stepLength))) : STEPS;
  const goTo = (ms: number) => refine({ at: ms < presentMs ? isoOf(ms) : undefined });
  const shown = localTime(isoOf(shownMs));
  const present = frame?.isFixture ? "As recorded" : "Live";
  return (
    <section class={at ? "slider past" : "slider"} aria-label="Time">
      <div class="moment">
        {at ? (
          <input
            type="datetime-local"
            step={1}
            aria-label="Exact moment"
            value={shown.replace(" ", "T")}
            onChange={({ currentTarget: { value } }) => Date.parse(value) < presentMs && goTo(Date.parse(value))}
          />
        ) : (
          <>
            <strong>{present}</strong> <span>{shown}</span>
          </>
        )}
      </div>
      <div class="track">
        <input
          type="range"
          aria-label="Moment shown"
          aria-valuetext={at ? shown : present}
          min={0}
          max={STEPS}
          value={step}
          style={{ "--filled": share(step / STEPS) }}
          onInput={({ currentTarget }) =>
            goTo(presentMs - Math.round(unscaled((STEPS - currentTarget.valueAsNumber) * stepLength)))
          }
        />
        <small>{localTime(isoOf(firstMs)).slice(0, 16)}</small>
        <small>{at ? timeFrom(presentMs, isoOf(shownMs)) : (latest?.text ?? "Drag to go back in time")}</small>
      </div>
      <button type="button" disabled={!at} onClick={() => goTo(presentMs)}>
        Back to now
      </button>
    </section>
  );
}
