import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useReducer } from "preact/hooks";
import { isInFuture, parseInstant } from "../../../audit/wording.js";
import { isoTime } from "../../../events/commit.js";
import type { Views } from "../../views.js";
import { urlOf } from "../data/api.js";
import { useRoute } from "../data/route.js";
import { PresentContext, SceneContext } from "../data/scene.js";
import { useChanges } from "../data/use-changes.js";
import { useAnswer } from "../data/use-view.js";
import { Notices } from "./notices.js";
import { Outlet } from "./outlet.js";
import { Sidebar } from "./sidebar.js";
import { TimeSlider } from "./time-slider.js";

export function App() {
  const [route, refine] = useRoute();
  const { revision, refresh, connection, latest } = useChanges();
  const { data: frame, error } = useAnswer<Views["frame"]>(urlOf("api/frame"), revision);
  const now = useMemo(() => clockOf(frame), [frame]);
  return (
    <SceneContext.Provider value={{ route, refine, at: pastMoment(route.query.at, now()), frame, revision, refresh }}>
      <Clock now={now}>
        <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
          Skip to the page
        </button>
        <Sidebar connection={connection} />
        <TimeSlider latest={latest} />
        <main tabIndex={-1}>
          <Notices isCutOff={connection === "reconnecting"} />
          {(frame || error) && <Outlet key={`${route.page}/${route.id}`} />}
        </main>
      </Clock>
    </SceneContext.Provider>
  );
}

/** Undefined if the text is not a time, or is in the future. */
function pastMoment(given: string | undefined, presentMs: number): string | undefined {
  const ms = parseInstant(given ?? "");
  return ms === undefined || isInFuture(ms, presentMs) ? undefined : isoTime(ms);
}

/** The server's clock, which may differ from the browser's. A fixture's clock is frozen. */
function clockOf(frame: Views["frame"] | undefined): () => number {
  const aheadMs = frame ? frame.nowMs - Date.now() : 0;
  return () => (frame?.isFixture ? frame.nowMs : Date.now() + aheadMs);
}

function Clock({ now, children }: { now(): number; children: ComponentChildren }) {
  const [, tick] = useReducer<number, void>((count) => count + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 1000);
    return () => clearInterval(timer);
  }, []);
  return <PresentContext.Provider value={now()}>{children}</PresentContext.Provider>;
}
