import { useEffect, useState } from "preact/hooks";
import type { Query } from "../../query.js";
import type { Views } from "../../views.js";
import { Refusal, request, urlOf } from "./api.js";
import { useScene } from "./scene.js";

export interface Answer<Data> {
  data?: Data;
  error?: Error;
  /** What is here answers an earlier question, such as that of another moment. */
  isStale: boolean;
}

export function useView<Name extends keyof Views>(name: Name, query: Query = {}): Answer<Views[Name]> {
  const { at, revision } = useScene();
  return useAnswer(urlOf(`api/${name}`, { ...query, at }), revision, at !== undefined);
}

/** One request is out at a time and the next asks for the latest, so a dragged slider queues nothing at the server. */
export function useAnswer<Data>(url: string, revision: number, isSettled = false): Answer<Data> {
  const [last, setLast] = useState<{ url?: string; revision?: number; data?: Data; error?: Error }>({});
  const [isAsking, setAsking] = useState(false);
  useEffect(() => {
    const isCurrent = last.url === url && (last.revision === revision || (isSettled && !last.error));
    if (isAsking || isCurrent) return;
    setAsking(true);
    request<Data>(url)
      .then(
        (data) => ({ data }),
        (error: Error) => ({ error, data: last.url === url && !(error instanceof Refusal) ? last.data : undefined }),
      )
      .then((outcome) => {
        setLast({ url, revision, ...outcome });
        setAsking(false);
      });
  }, [url, revision, isSettled, isAsking, last]);
  return { data: last.data, error: last.error, isStale: last.url !== url };
}
