import { useCallback, useEffect, useState } from "preact/hooks";
import type { EntryView } from "../../entry-view.js";
import { subscribe } from "./subscribe.js";

export type Connection = "connecting" | "connected" | "reconnecting";

/** A process can die, or a lease lapse, with no commit to say so. */
const POLL_MS = 10_000;
const LEAST_GAP_MS = 300;

export function useChanges() {
  const [revision, setRevision] = useState(0);
  const [connection, setConnection] = useState<Connection>("connecting");
  const [latest, setLatest] = useState<EntryView>();
  const refresh = useCallback(() => setRevision((count) => count + 1), []);

  useEffect(() => {
    let pending: ReturnType<typeof setTimeout> | undefined;
    const refreshSoon = () => {
      pending ??= setTimeout(() => {
        pending = undefined;
        refresh();
      }, LEAST_GAP_MS);
    };
    const poll = setInterval(() => document.hidden || refresh(), POLL_MS);
    const stop = subscribe(
      "api/changes",
      {},
      {
        change({ entries }) {
          setConnection("connected");
          setLatest((earlier) => entries.at(-1) ?? earlier);
          refreshSoon();
        },
        error: () => setConnection("reconnecting"),
      },
    );
    return () => {
      stop();
      clearInterval(poll);
      clearTimeout(pending);
    };
  }, [refresh]);
  return { revision, refresh, connection, latest };
}
