import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Query } from "../../query.js";
import type { Views } from "../../views.js";
import { hashOf, type Route } from "./route.js";

/** What every part of a page may need to know. */
export interface Scene {
  route: Route;
  refine(changes: Query): void;
  /** The past moment that is shown, if one is. */
  at?: string;
  frame?: Views["frame"];
  /** Incremented whenever the live data may have changed. */
  revision: number;
  refresh(): void;
}

export const SceneContext = createContext(undefined as unknown as Scene);
export const useScene = () => useContext(SceneContext);

/** The current time. It is separate from `Scene`, so that each tick redraws only the components that show a time. */
export const PresentContext = createContext(0);

/** The moment that is shown, by the server's clock. */
export function useNow(): number {
  const presentMs = useContext(PresentContext);
  return Math.min(Date.parse(useScene().at ?? "") || presentMs, presentMs);
}

/** The reason why the page is read-only, if it is. */
export function useReadOnly(): string | undefined {
  const { at, frame } = useScene();
  return frame?.isFixture ? "A fixture is read-only" : at && "The past is read-only";
}

/** Builds links that keep the moment being shown. */
export function useHref() {
  const { at } = useScene();
  return (page: string, id?: string, query: Query = {}) => hashOf({ page, id, query: { at, ...query } });
}
