import { describedEntry } from "../audit/history/describe.js";
import { SUBJECT_KINDS } from "../audit/why/causes.js";
import { why } from "../audit/why/why.js";
import { readOperation } from "./operation.js";

export const explain = readOperation({
  description: "Explain a job, a lease or a dispatch event, or why a schedule is or is not running",
  input: ({ optional, text, choice }) => ({
    id: text("The id of a job, a lease or a dispatch event, or AGENT, or AGENT/SCHEDULE"),
    kind: optional(choice(SUBJECT_KINDS, "Needed only where the id names two things")),
  }),
  async run({ ledgers, outline, onDisk }, question) {
    const { causes, ...explanation } = await why(await ledgers(), { ...question, outline, onDisk });
    return { ...explanation, causes: causes.map(describedEntry) };
  },
});
