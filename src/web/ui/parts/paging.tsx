import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

const STEP = 50;

/** Shows the first items of a fully loaded list, with a button to show more. */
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

/** Paging for a list that the server truncates. Returns the `limit` to request, and the button for more rows. */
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
