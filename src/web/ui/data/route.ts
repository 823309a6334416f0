import { useEffect, useState } from "preact/hooks";
import type { Query } from "../../query.js";
import { searchOf } from "./api.js";

/** `#/PAGE/ID?QUERY`. The query holds the page's filters, and `at` for a past moment. */
export interface Route {
  page: string;
  id?: string;
  query: Query;
}

/** URL updates are debounced, since browsers reject them at the rate that a dragged slider produces. */
const ADDRESS_DELAY_MS = 150;

export function hashOf({ page, id, query }: Route): string {
  return `#/${page}${id === undefined ? "" : `/${encodeURIComponent(id)}`}${searchOf(query)}`;
}

function currentRoute(): Route {
  const [, page, id, search] = /^#\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this survives a link that was cut short.
  const decoded = id && new URLSearchParams(`id=${id}`).get("id");
  const query = [...new URLSearchParams(search)].filter(([, value]) => value);
  return { page: page || "overview", id: decoded || undefined, query: Object.fromEntries(query) };
}

/** The route, and a way to change its query that adds nothing to the browser's history. */
export function useRoute(): [Route, (changes: Query) => void] {
  const [{ route, from }, setState] = useState({ route: currentRoute(), from: undefined as string | undefined });
  useEffect(() => {
    const follow = () => setState({ route: currentRoute(), from: undefined });
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  useEffect(() => {
    const write = () => location.hash === from && history.replaceState(null, "", hashOf(route));
    const timer = setTimeout(write, ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [route, from]);
  const refine = (changes: Query) =>
    setState(({ route: old }) => ({ route: { ...old, query: { ...old.query, ...changes } }, from: location.hash }));
  return [route, refine];
}
