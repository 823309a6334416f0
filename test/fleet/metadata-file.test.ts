import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";

const report = (file) => `echo '{"job":"'$HERDBOOK_JOB_ID'"}' > ${file}`;
const WAIT = 'touch "ready-$HERDBOOK_JOB_ID"; until [ -e "go-$HERDBOOK_JOB_ID" ]; do sleep 0.02; done';
const after_run = [
  { type: "shell", command: 'cat > "payload-$HERDBOOK_JOB_ID"' },
  { type: "shell", command: "true", when: "metadata.job" },
];
const agent = (name, script, more = {}) => ({ name, command: ["sh", "-c", `${script}; ${WAIT}`], ...more });
const fleetOf = (...agents) =>
  sandbox({ defaults: { hooks: { after_run }, instances: { max_concurrent: 2 } }, agents });

/** Starts a job of each agent in turn, and then ends them, last first. Says whose metadata each one's hook got. */
async function runTogether(box, ...names) {
  const manager = await box.manager();
  const jobIds = [];
  for (const name of names) {
    jobIds.push((await manager.trigger(name)).jobId);
    await expect.poll(() => box.exists(`ready-${jobIds.at(-1)}`)).toBe(true);
  }
  for (const jobId of jobIds.toReversed()) {
    box.write(`go-${jobId}`);
    await expect.poll(() => box.events("hook.ended").filter((end) => end.jobId === jobId)).toHaveLength(2);
  }
  return jobIds.map((jobId) => {
    const writer = JSON.parse(box.read(`payload-${jobId}`)).metadata?.job;
    return writer === undefined ? "none" : writer === jobId ? "own" : "another's";
  });
}

test("jobs at once in one directory each give their hooks their own file", async () => {
  const script = `${report('"$HERDBOOK_METADATA_FILE"')}; echo '{"job":"shared"}' > metadata.json`;
  const box = fleetOf(agent("a", script), agent("b", script));
  expect(await runTogether(box, "a", "a", "b")).toEqual(["own", "own", "own"]);
});

test("a metadata_file that two jobs shared goes to neither, and the hook that asks about it says why", async () => {
  const box = fleetOf(agent("a", report("metadata.json")));
  expect(await runTogether(box, "a", "a")).toEqual(["none", "none"]);
  const [first] = box.events("job.started");
  expect(box.events("hook.ended")[1]).toMatchObject({
    status: "failed",
    detail: expect.stringMatching(`may be that of ${first.jobId}.*HERDBOOK_METADATA_FILE`),
  });
  expect(await runTogether(box, "a")).toEqual(["own"]);
});

test("a job that wrote nothing does not get the file of one that named it by another path", async () => {
  const box = fleetOf(
    agent("quiet", "true"),
    agent("b", report("link/metadata.json"), { metadata_file: "link/metadata.json" }),
  );
  symlinkSync(box.dir, box.path("link"));
  expect(await runTogether(box, "quiet", "b")).toEqual(["none", "none"]);
});

test("agents in one directory that each have their own metadata_file keep it", async () => {
  const box = fleetOf(agent("a", report("metadata.json")), agent("b", report("b.json"), { metadata_file: "b.json" }));
  expect(await runTogether(box, "a", "b")).toEqual(["own", "own"]);
});

test("metadata that is nested too deeply to be written again is left out, and the hooks still end", async () => {
  const box = fleetOf(agent("a", 'cp deep "$HERDBOOK_METADATA_FILE"'));
  box.write("deep", `{"job":${"[".repeat(100_000)}${"]".repeat(100_000)}}`);
  expect(await runTogether(box, "a")).toEqual(["none"]);
  expect(box.events("hook.ended")[1].detail).toBe("its metadata has over 200 levels");
});
