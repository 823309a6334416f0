import { Sources } from "../occupancy/sources.js";
import type { Context } from "../occupancy/survey.js";
import { world } from "./world.js";

/** For one look at who works where. */
export function newContext(asker: string): Context {
  const { host, env, fixture } = world;
  return { host, env, sources: new Sources(), asker, sightings: fixture?.sightings };
}
