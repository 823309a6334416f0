import { text } from "node:stream/consumers";
import { type RunOptions, runJob } from "../run-job.js";

interface TriggerOptions extends RunOptions {
  schedule?: string;
  prompt?: string;
}

export async function trigger(options: TriggerOptions, agent: string): Promise<number> {
  const prompt = await promptOf(options);
  return runJob(options, "trigger", (fleet) => fleet.trigger(agent, { schedule: options.schedule, prompt }));
}

export async function fork(options: TriggerOptions, jobId: string): Promise<number> {
  const prompt = await promptOf(options);
  return runJob(options, "fork", (fleet) => fleet.fork(jobId, { schedule: options.schedule, prompt }));
}

async function promptOf({ prompt }: TriggerOptions): Promise<string | undefined> {
  return prompt === "-" ? text(process.stdin) : prompt;
}
