import { InvalidArgumentError } from "../errors/base.js";
import type { WriteContext } from "../operations/context.js";
import { OPERATIONS } from "../operations/index.js";
import type { Operation } from "../operations/operation.js";
import type { Backend } from "./backend.js";

/** A page may pass only the listed inputs, so it cannot choose a job's directory or bypass a limit, for example. */
const action =
  <Input, Result, Answer>(
    operation: Operation<WriteContext, Input, Result>,
    inputs: (keyof Input & string)[],
    answer: (result: Result) => Answer,
  ) =>
  async ({ write }: Backend, body: object | undefined): Promise<Answer> => {
    if (!body || Object.keys(body).some((key) => !inputs.includes(key as keyof Input & string)))
      throw new InvalidArgumentError(`Expected a JSON object of ${inputs.join(", ")}.`);
    return answer(await write((context) => operation.call(context, body as Input)));
  };

export const ACTIONS = {
  trigger: action(OPERATIONS.trigger, ["agent", "schedule", "prompt"], ({ job }) => ({ jobId: job.id })),
  fork: action(OPERATIONS.fork, ["jobId", "prompt"], ({ job }) => ({ jobId: job.id })),
  cancel: action(OPERATIONS.cancel, ["jobId"], (result) => result),
  schedule: action(OPERATIONS.switchSchedule, ["agent", "schedule", "enabled"], ({ schedule }) => schedule),
};

export type Actions = { [Name in keyof typeof ACTIONS]: Awaited<ReturnType<(typeof ACTIONS)[Name]>> };
