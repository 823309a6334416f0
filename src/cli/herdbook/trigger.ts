import { InvalidArgumentError } from "../../errors/base.js";
import { LARGEST_PROMPT_BYTES } from "../../jobs/prompt.js";
import * as startJob from "../../operations/start-job.js";
import { type RunOptions, runJob } from "./support/run-job.js";

interface TriggerOptions extends RunOptions {
  schedule?: string;
  prompt?: string;
}

export async function trigger(options: TriggerOptions, target: string): Promise<number> {
  const [agent = "", ...rest] = target.split("/");
  const schedule = rest.join("/") || options.schedule;
  if (schedule !== (options.schedule ?? schedule)) throw new InvalidArgumentError("Name one schedule.");
  const prompt = await promptOf(options);
  return runJob(options, "trigger", (context) => startJob.trigger.call(context, { agent, schedule, prompt }));
}

export async function fork(options: TriggerOptions, jobId: string): Promise<number> {
  const prompt = await promptOf(options);
  return runJob(options, "fork", (context) =>
    startJob.fork.call(context, { jobId, schedule: options.schedule, prompt }),
  );
}

async function promptOf({ prompt }: TriggerOptions): Promise<string | undefined> {
  if (prompt !== "-") return prompt;
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > LARGEST_PROMPT_BYTES)
      throw new InvalidArgumentError(`The prompt on stdin is too long: the limit is ${LARGEST_PROMPT_BYTES} bytes.`);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
