import { Sources } from "../../workspaces/sources.js";
import type { Context } from "../../workspaces/survey.js";
import { world } from "./world.js";

/** For one look at who works where. */
export function newContext(asker: string): Context {
  const { host, env, fixture } = world;
  return { host, env, sources: new Sources(), asker, sightings: fixture?.sightings };
}
