import { useEffect, useState } from "preact/hooks";
import type { Query } from "../../query.js";
import type { Views } from "../../views.js";
import { Refusal, request, urlOf } from "./api.js";
import { useScene } from "./scene.js";

export interface Answer<Data> {
  data?: Data;
  error?: Error;
  /** The result belongs to an earlier request, such as one for another moment. */
  isStale: boolean;
}

export function useView<Name extends keyof Views>(name: Name, query: Query = {}): Answer<Views[Name]> {
  const { at, revision } = useScene();
  return useAnswer(urlOf(`api/${name}`, { ...query, at }), revision, at !== undefined);
}

/** Sends one request at a time, always for the latest URL, so that a dragged slider builds no backlog. */
export function useAnswer<Data>(url: string, revision: number, isSettled = false): Answer<Data> {
  const [last, setLast] = useState<{ url?: string; revision?: number; data?: Data; error?: Error }>({});
  const [isLoading, setLoading] = useState(false);
  useEffect(() => {
    const isCurrent = last.url === url && (last.revision === revision || (isSettled && !last.error));
    if (isLoading || isCurrent) return;
    setLoading(true);
    request<Data>(url)
      .then(
        (data) => ({ data }),
        (error: Error) => ({ error, data: last.url === url && !(error instanceof Refusal) ? last.data : undefined }),
      )
      .then((outcome) => {
        setLast({ url, revision, ...outcome });
        setLoading(false);
      });
  }, [url, revision, isSettled, isLoading, last]);
  return { data: last.data, error: last.error, isStale: last.url !== url };
}
