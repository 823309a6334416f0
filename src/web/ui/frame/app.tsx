import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useReducer } from "preact/hooks";
import type { Views } from "../../views.js";
import { urlOf } from "../data/api.js";
import { useRoute } from "../data/route.js";
import { PresentContext, SceneContext, useScene } from "../data/scene.js";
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
  return (
    <SceneContext.Provider value={{ route, refine, at: route.query.at, frame, revision, refresh }}>
      <Clock>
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

/** Keeps the server's time, which a phone's may not match. A fixture's stands still. */
function Clock({ children }: { children: ComponentChildren }) {
  const { frame } = useScene();
  const [, tick] = useReducer<number, void>((count) => count + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 1000);
    return () => clearInterval(timer);
  }, []);
  const aheadMs = useMemo(() => (frame ? frame.nowMs - Date.now() : 0), [frame]);
  const presentMs = frame?.isFixture ? frame.nowMs : Date.now() + aheadMs;
  return <PresentContext.Provider value={presentMs}>{children}</PresentContext.Provider>;
}
