import type { OutputMessage } from "../../output-message.js";
import type { Query } from "../../query.js";
import type { ChangeMessage } from "../../streams.js";
import { urlOf } from "./api.js";

interface Listeners {
  change?(message: ChangeMessage): void;
  output?(message: OutputMessage): void;
  end?(): void;
  fault?(fault: { message: string }): void;
  error?(): void;
}

const RETRY_MS = 1000;

/**
 * Follows a stream until the returned function is called, resuming from the last message after a disconnect.
 * A hidden tab disconnects, since a browser allows only six connections to a server across all its tabs.
 */
export function subscribe(path: string, query: Query, listeners: Listeners): () => void {
  let source: EventSource | undefined;
  let after: string | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;

  const close = () => {
    source?.close();
    clearTimeout(retry);
  };
  const open = () => {
    close();
    if (document.hidden) return;
    source = new EventSource(urlOf(path, { ...query, after }));
    for (const name of ["change", "output", "fault"] as const) {
      source.addEventListener(name, ({ data, lastEventId }) => {
        after = lastEventId || after;
        listeners[name]?.(JSON.parse(data));
      });
    }
    source.addEventListener("end", () => {
      stop();
      listeners.end?.();
    });
    // Reconnect here, since the browser stops retrying after the first response that is not a stream.
    source.addEventListener("error", () => {
      close();
      retry = setTimeout(open, RETRY_MS);
      listeners.error?.();
    });
  };
  const stop = () => {
    close();
    document.removeEventListener("visibilitychange", open);
  };
  document.addEventListener("visibilitychange", open);
  open();
  return stop;
}
