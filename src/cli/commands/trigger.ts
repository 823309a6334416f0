import { text } from "node:stream/consumers";
import { type RunOptions, runJob } from "../run-job.js";

interface TriggerOptions extends RunOptions {
  schedule?: string;
  prompt?: string;
}

export async function trigger(options: TriggerOptions, agent: string): Promise<number> {
  const prompt = options.prompt === "-" ? await text(process.stdin) : options.prompt;
  return runJob(options, "trigger", (fleet) => fleet.trigger(agent, { schedule: options.schedule, prompt }));
}
