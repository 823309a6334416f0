import { probing } from "../harness.js";
import { bundled } from "../processes.js";
import { restoreSession } from "../worlds/staging.js";
import type { Case } from "./case.js";
import { METHODS } from "./methods.js";

const call = probing(await bundled("bench/survey/call.ts"));

export const libraryCases: Case[] = Object.entries(METHODS).map(([name, { reads = [] }]) => ({
  name: name === "state" ? name : `${name}()`,
  reads,
  async measure(world) {
    const figures = await call(world, name, JSON.stringify(world.names))();
    if (name === "deleteSession") restoreSession(world);
    return figures;
  },
}));
