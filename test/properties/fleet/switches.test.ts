import * as fc from "fast-check";
import { expect, test } from "vitest";
import { configureFleet } from "../../../src/commands/configure.js";
import { switchSchedule } from "../../../src/commands/schedules.js";
import { fleetProjection } from "../../../src/projections/fleet.js";
import { isEnabled } from "../../../src/projections/schedule.js";
import { agentWith } from "../../support/fleet-model.js";

const outlineOf = (enabled) => ({ name: "s", type: "webhook", enabled, catchUp: "once" });
/** `enabled` is undefined where that config has no such agent. */
const detours = fc.array(
  fc.record({
    configPath: fc.constantFrom("/dev.yaml", "/test.yaml", "/main.yaml"),
    enabled: fc.option(fc.boolean(), { nil: undefined }),
  }),
  { maxLength: 12 },
);

test("a switch outlasts whatever other configs say, and ends when `enabled` changes in its own", async () => {
  await fc.assert(
    fc.property(fc.boolean(), detours, (written, visits) => {
      const state = fleetProjection.initial();
      const commit = (events) => {
        for (const event of events) fleetProjection.evolve(state, event, { seq: 1, at: "2027-01-05T00:00:00.000Z" });
      };
      const use = (configPath, enabled) => {
        const agents = new Map(enabled === undefined ? [] : [["a", agentWith([outlineOf(enabled)])]]);
        commit(configureFleet(state, { configPath, agents }));
      };
      const memory = () => state.agents.get("a").schedules.get("s");

      use("/main.yaml", written);
      commit(switchSchedule(state, "a", outlineOf(written), !written));
      for (const { configPath, enabled } of visits) {
        use(configPath, configPath === "/main.yaml" ? written : enabled);
        expect(isEnabled(memory(), memory().outline)).toBe(!written);
      }
      for (const enabled of [written, !written, written]) use("/main.yaml", enabled);
      expect(isEnabled(memory(), memory().outline)).toBe(written);
    }),
  );
});
