import * as herdbook from "herdbook";
import { HELD, sandbox } from "../support/sandbox.js";

// These tests go through the FleetManager reference section by section, on the built package.
export { herdbook };

export const anIsoTime = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

export const config = () => ({
  defaults: { timeout: "1h" },
  agents: [
    {
      name: "echo",
      description: "Says it back",
      command: ["cat"],
      schedules: {
        hourly: { interval: "1h", prompt: "hourly prompt\n" },
        nightly: { expression: "0 3 1 1 *", prompt: "nightly prompt\n" },
      },
    },
    { name: "held", command: HELD },
    { name: "failing", command: ["sh", "-c", "echo oops >&2; exit 1"] },
    {
      name: "talker",
      model: "some-model",
      working_directory: "work",
      chat: { discord: { bot_token_env: "T", guilds: [] } },
    },
  ],
  fleets: [{ path: "team/herdctl.yaml" }],
});

export function unopened(options = {}) {
  const box = sandbox(config());
  box.write("team/herdctl.yaml", { agents: [{ name: "member", command: ["pwd"] }] });
  return { box, manager: box.newManager(options, herdbook.FleetManager) };
}

export async function opened(options = {}) {
  const fleet = unopened(options);
  await fleet.manager.initialize();
  return fleet;
}

export const thrownBy = async (call) => {
  try {
    await call();
  } catch (error) {
    return error;
  }
  return undefined;
};
