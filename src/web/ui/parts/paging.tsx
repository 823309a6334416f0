import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

const STEP = 50;

/** The start of a list that is all here, and a button for more of it. */
export function Some<Item>({
  of,
  first,
  children,
}: {
  of: Item[];
  first: number;
  children(items: Item[]): ComponentChildren;
}) {
  const [count, setCount] = useState(first);
  return (
    <>
      {children(of.slice(0, count))}
      {of.length > count && (
        <button type="button" class="more" onClick={() => setCount(count + STEP)}>
          Show more ({of.length - count} left)
        </button>
      )}
    </>
  );
}

/** The same for a list that the server cuts short: its `limit`, and what goes under the rows. */
export function useLimit(first = STEP) {
  const [limit, setLimit] = useState(first);
  const more = (hasMore: boolean, shown: number) =>
    hasMore && (
      <button type="button" class="more" aria-disabled={shown < limit} onClick={() => setLimit(shown + STEP)}>
        Show older
      </button>
    );
  return { limit: String(limit), more };
}
