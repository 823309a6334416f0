import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { OutputMessage } from "../../streams.js";
import { subscribe } from "../data/subscribe.js";
import { Empty } from "./states.js";

type Piece = OutputMessage["outputs"][number];

interface Received {
  pieces: Piece[];
  /** How many are no longer kept, which keeps each one's number steady. */
  dropped: number;
  hasGap?: boolean;
  hasEnded?: boolean;
  fault?: string;
}

const MOST_PIECES = 2000;
const NEAR_END_PX = 40;

/** It follows the end, unless the reader has scrolled away from it. */
export function Output({ jobId }: { jobId: string }) {
  const { pieces, dropped, hasGap, hasEnded, fault } = useOutput(jobId);
  const [pane, isFollowing] = [useRef<HTMLDivElement>(null), useRef(true)];
  useLayoutEffect(() => {
    if (isFollowing.current) pane.current?.scrollTo(0, pane.current.scrollHeight);
  }, [pieces]);
  if (pieces.length === 0) return <Empty title={fault ?? (hasEnded ? "It printed nothing" : "Waiting for output…")} />;
  return (
    <div
      ref={pane}
      class="output"
      role="log"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isFollowing.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
      }}
    >
      {(hasGap || dropped > 0) && <p class="notice">Earlier output is left out here. The download has all of it.</p>}
      {runsOf(pieces).map(({ start, run }) => (
        <Run key={dropped + start} run={run} />
      ))}
      {fault && <p class="notice bad">{fault}</p>}
    </div>
  );
}

function Run({ run }: { run: [Piece, ...Piece[]] }) {
  const [{ type, text }] = run;
  const hasError = run.some(({ isError }) => isError);
  if (type !== "tool") return <pre class={hasError ? "stderr" : type}>{run.map((piece) => piece.text).join("")}</pre>;
  return (
    <details class="tool">
      <summary>
        <code>{text.split("\n", 1)[0]}</code>
        {hasError && <span class="badge bad">error</span>}
        {run.length > 1 && <small>+{run.length - 1}</small>}
      </summary>
      {run.map((piece, index) => (
        <pre key={index} class={piece.isError ? "stderr" : undefined}>
          {piece.text}
        </pre>
      ))}
    </details>
  );
}

/** Neighbours of one kind. Tool calls go together with their results, whatever those were. */
function runsOf(pieces: Piece[]) {
  const runs: { start: number; run: [Piece, ...Piece[]] }[] = [];
  for (const [start, piece] of pieces.entries()) {
    const last = runs.at(-1)?.run;
    if (last?.[0].type === piece.type && (piece.type === "tool" || last[0].isError === piece.isError)) last.push(piece);
    else runs.push({ start, run: [piece] });
  }
  return runs;
}

function useOutput(id: string): Received {
  const [received, setReceived] = useState<Received>({ pieces: [], dropped: 0 });
  useEffect(() => {
    const output = ({ outputs, hasGap }: OutputMessage) =>
      setReceived((old) => {
        const pieces = (hasGap ? outputs : [...old.pieces, ...outputs]).slice(-MOST_PIECES);
        const dropped = old.dropped + old.pieces.length + outputs.length - pieces.length;
        return { pieces, dropped, hasGap: old.hasGap || hasGap };
      });
    const end = () => setReceived((old) => ({ ...old, hasEnded: true }));
    const fault = ({ message }: { message: string }) => setReceived((old) => ({ ...old, fault: message }));
    return subscribe("api/output", { id }, { output, end, fault });
  }, [id]);
  return received;
}
