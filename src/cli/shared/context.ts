import { Sources } from "../../workspaces/sources.js";
import type { Context } from "../../workspaces/survey.js";
import { world } from "./world.js";

/** The context for one survey of the workspaces. */
export function newContext(caller: string): Context {
  const { host, env, fixture } = world;
  return { host, env, sources: new Sources(), caller, sightings: fixture?.sightings };
}
