import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Piece } from "../../output-limits.js";
import { type Chunk, useOutput } from "../data/use-output.js";
import { Empty } from "./states.js";

const NEAR_END_PX = 40;

/** A job's output. It scrolls to follow new output, unless the reader has scrolled up. */
export function Output({ jobId }: { jobId: string }) {
  const { chunks, unfinished, hasGap, hasEnded, fault } = useOutput(jobId);
  const [pane, isFollowing] = [useRef<HTMLDivElement>(null), useRef(true)];
  useLayoutEffect(() => {
    if (isFollowing.current) pane.current?.scrollTo(0, pane.current.scrollHeight);
  }, [chunks]);
  if (chunks.length + unfinished.length === 0 && !hasGap)
    return <Empty title={fault ?? (hasEnded ? "It printed nothing" : "Waiting for output…")} />;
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
      {hasGap && <p class="notice">Earlier output is left out here. The download has all of it.</p>}
      {chunks.map((chunk) => (
        <ChunkView key={chunk.key} chunk={chunk} />
      ))}
      {unfinished.map(({ type, text }, index) => (
        <Text key={type} type={type} text={text} isContinuation={index === 0 && chunks.at(-1)?.type === type} />
      ))}
      {fault && <p class="notice bad">{fault}</p>}
    </div>
  );
}

function ChunkView({ chunk }: { chunk: Chunk }) {
  return useMemo(() => {
    const { type, isError, isContinuation, pieces } = chunk;
    if (type === "tool") return <ToolCalls pieces={pieces} />;
    return (
      <Text
        type={type}
        isError={isError}
        isContinuation={isContinuation}
        text={pieces.map(({ text }) => text).join("")}
      />
    );
  }, [chunk]);
}

function Text({ type, text, isError, isContinuation }: Piece & { isContinuation: boolean }) {
  return <pre class={`${isError ? "stderr" : type}${isContinuation ? " continuation" : ""}`}>{text}</pre>;
}

function ToolCalls({ pieces }: { pieces: Piece[] }) {
  return (
    <details class="tool">
      <summary>
        <code>{pieces[0]?.text.split("\n", 1)[0]}</code>
        {pieces.some(({ isError }) => isError) && <span class="badge bad">error</span>}
        {pieces.length > 1 && <small>+{pieces.length - 1}</small>}
      </summary>
      {pieces.map(({ text, isError }, index) => (
        <pre key={index} class={isError ? "stderr" : undefined}>
          {text}
        </pre>
      ))}
    </details>
  );
}
