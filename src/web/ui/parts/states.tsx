import type { ComponentChildren } from "preact";
import { Refusal } from "../data/api.js";
import { useScene } from "../data/scene.js";
import type { Answer } from "../data/use-view.js";

export function Loaded<Data>({ answer, children }: { answer: Answer<Data>; children(data: Data): ComponentChildren }) {
  const { data, error, isStale } = answer;
  if (data === undefined && error) return <Fault error={error} />;
  return (
    <div class="loaded" aria-busy={isStale}>
      {data === undefined ? <p class="empty loading">Loading…</p> : children(data)}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Fault({ error }: { error: Error }) {
  const { at, refresh } = useScene();
  const isMissing = error instanceof Refusal && error.status === 404;
  return (
    <div class="empty fault" role="alert">
      <strong>{isMissing ? (at ? "Not there at this moment" : "Not found") : "This cannot be shown"}</strong>
      <p>{error.message}</p>
      {!isMissing && (
        <button type="button" onClick={refresh}>
          Try again
        </button>
      )}
    </div>
  );
}
