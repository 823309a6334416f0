import { localTime, UNRECORDED } from "../../../audit/wording.js";
import { isoTime } from "../../../events/commit.js";
import { useNow, useScene } from "../data/scene.js";

/** Shows a notice whenever the page is not showing live data. */
export function Notices({ isCutOff }: { isCutOff: boolean }) {
  const { at, frame, route } = useScene();
  const moment = localTime(isoTime(useNow()));
  return (
    <>
      {isCutOff && (
        <p class="notice warn" role="alert">
          <strong>The connection has dropped.</strong> This page may be out of date, and catches up when it is back.
        </p>
      )}
      {frame?.isFixture && (
        <p class="notice">
          <strong>A fixture, read-only.</strong> All of this is a recording, and says nothing of this machine.
        </p>
      )}
      {frame && route.query.at && !at && (
        <p class="notice warn" role="alert">
          <strong>at={route.query.at} is ignored.</strong> It must be a time that has passed, written like{" "}
          {isoTime(frame.firstMs)}.
        </p>
      )}
      {at && (
        <details class="notice past">
          <summary>
            <strong>As it stood at {moment}, read-only.</strong> Which processes were alive is not recorded.
          </summary>
          <ul>
            {Object.values(UNRECORDED).map((text) => (
              <li key={text}>{text}</li>
            ))}
            <li>Output is not recorded by time, so it is shown only for jobs that had ended.</li>
            <li>Chat sessions are read from today's transcripts. One that has changed since is not listed.</li>
          </ul>
        </details>
      )}
    </>
  );
}
