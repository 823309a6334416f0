import { readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { loadCached } from "../../src/config/cache.js";
import { changesBetween } from "../../src/config/changes.js";
import { loadFleet } from "../../src/config/load.js";
import { readYaml } from "../../src/config/yaml/file.js";
import { systemDisk } from "../../src/store/system-disk.js";
import { sandbox } from "../support/sandbox.js";

vi.mock("../../src/config/yaml/file.js", { spy: true });
afterEach(() => vi.unstubAllEnvs());

const agentText = (name) => `name: ${name}
working_directory: \${FOLDER:-~/one}
prompt: Use \${TOKEN:-none} and \${OTHER:-none}
plugins: [../plugin]
schedules: { s: { cron: 0 9 * * * } }
`;

function cachedFleet() {
  const box = sandbox(`defaults:
  hooks: { on_error: [{ type: webhook, url: "https://example.com/\${TOKEN:-none}" }] }
agents: [{ path: a.yaml }, { name: inline, max_turns: "\\x24{TURNS:-3}" }]
`);
  box.write("a.yaml", agentText("a"));
  box.write("b.yaml", agentText("b"));
  const prepare = vi.fn(() => true);
  const cache = { disk: systemDisk, folder: box.path("cache"), build: "one", prepare };
  const env: Record<string, string> = { HOME: box.env.HOME };
  const path = box.path("herdctl.yaml");
  const load = () => loadCached(cache, path, env);
  const comparable = (loading) =>
    loading.then(
      ({ agents, config, ...rest }) => ({
        ...rest,
        config: { ...config },
        agents: Array.from(agents, ([name, { config, written, outline }]) => [name, config, written, outline]),
      }),
      (error) => error.message,
    );
  /** The first call may fill the cache, and the second then reads it. */
  async function expectTheTruth() {
    const truth = await comparable(loadFleet(path, env));
    expect(await comparable(load())).toEqual(truth);
    prepare.mockClear();
    expect(await comparable(load())).toEqual(truth);
    expect(prepare).not.toHaveBeenCalled();
    return truth;
  }
  const files = () => readdirSync(cache.folder).map((name) => box.path("cache", name));
  return { box, cache, env, load, expectTheTruth, files };
}

test.each([
  [
    "a file is edited with its size and time kept",
    ({ box }) => {
      const { atime, mtime } = statSync(box.path("a.yaml"));
      box.write("a.yaml", agentText("c"));
      utimesSync(box.path("a.yaml"), atime, mtime);
    },
  ],
  ["a file is replaced", ({ box }) => renameSync(box.path("b.yaml"), box.path("a.yaml"))],
  ["a file is removed", ({ box }) => rmSync(box.path("a.yaml"))],
  ["a file gets an error", ({ box }) => box.write("a.yaml", "name: a\nmodle: m")],
  [".env appears", ({ box }) => box.write(".env", "FOLDER=two")],
  ["a plugin appears", ({ box }) => box.write("home/plugin/file")],
  ["a variable is set", ({ env }) => Object.assign(env, { FOLDER: "two" })],
  ["a variable is set to nothing", ({ env }) => Object.assign(env, { OTHER: "" })],
  ["a variable that is spelled with an escape is set", ({ env }) => Object.assign(env, { TURNS: "5" })],
  ["the home directory changes", ({ env }) => Object.assign(env, { HOME: "/elsewhere" })],
  ["the machine's zone changes", () => vi.stubEnv("TZ", "Pacific/Chatham")],
])("the cache follows at once when %s", async (_, change) => {
  const fleet = cachedFleet();
  const before = await fleet.expectTheTruth();
  change(fleet);
  expect(await fleet.expectTheTruth()).not.toEqual(before);
});

test("only a file with new content is parsed, and another build trusts nothing", async () => {
  const { box, cache, env, load } = cachedFleet();
  const parsed = async () => {
    vi.mocked(readYaml).mockClear();
    await load();
    return vi.mocked(readYaml).mock.calls.map(([{ path }]) => path.replace(`${box.dir}/`, ""));
  };
  expect(await parsed()).toEqual(["herdctl.yaml", "a.yaml"]);
  env.TOKEN = "other";
  expect(await parsed()).toEqual([]);
  box.write("a.yaml", agentText("c"));
  expect(await parsed()).toEqual(["a.yaml"]);
  cache.build = "two";
  expect(await parsed()).toEqual(["herdctl.yaml", "a.yaml"]);
});

test("a reload finds no change between a cached config and a fresh one", async () => {
  const { load } = cachedFleet();
  expect(changesBetween(await load(), await load(), {})).toEqual([]);
});

test("the cache is private, and holds no variable's value", async () => {
  const { box, env, expectTheTruth, files } = cachedFleet();
  box.write(".env", "TOKEN=s3cret-token\nUNUSED=s3cret-unused\n");
  Object.assign(env, { FOLDER: "s3cret-folder", OTHER: 's3cret "quoted"\nline' });
  await expectTheTruth();
  for (const file of files()) {
    expect(readFileSync(file, "utf8")).not.toContain("s3cret");
    expect(statSync(file).mode & 0o077).toBe(0);
  }
});

test("any values are put back as they were", async () => {
  const { env, expectTheTruth } = cachedFleet();
  const value = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom(...'a1"\\n\n\0,{') }));
  await fc.assert(
    fc.asyncProperty(value, value, async (TOKEN, OTHER) => {
      Object.assign(env, { TOKEN, OTHER });
      await expectTheTruth();
    }),
  );
});

test("a damaged or cut cache changes no answer", async () => {
  const { env, expectTheTruth, files } = cachedFleet();
  env.TOKEN = "s3cret";
  await expectTheTruth();
  await fc.assert(
    fc.asyncProperty(fc.nat(), fc.option(fc.nat(255)), async (place, byte) => {
      for (const file of files()) {
        const bytes = readFileSync(file);
        const index = place % bytes.length;
        writeFileSync(file, byte === null ? bytes.subarray(0, index) : bytes.fill(byte, index, index + 1));
      }
      await expectTheTruth();
    }),
    { numRuns: 40 },
  );
});

test("a cache that cannot be written is done without", async () => {
  const { box, load } = cachedFleet();
  box.write("cache", "a file in the folder's place");
  expect([...(await load()).agents.keys()]).toEqual(["a", "inline"]);
});

test("a large fleet's next runs are the same from the cron cache, and follow an edit", async () => {
  const month = ((new Date().getUTCMonth() + 6) % 12) + 1;
  const fleet = (day) => ({
    agents: Array.from({ length: 240 }, (_, index) => ({
      name: `a${index}`,
      schedules: { s: { cron: `${index % 60} ${Math.floor(index / 60)} ${day} ${month} *`, timezone: "Asia/Kolkata" } },
    })),
  });
  const box = sandbox(fleet(1));
  const nextRuns = async () =>
    (await box.json("status")).agents.map(({ schedules }) => Date.parse(schedules[0].nextRunAt));
  const first = await nextRuns();
  const { ino } = statSync(box.path(".herdctl/cache/cron"));
  expect(await nextRuns()).toEqual(first);
  expect(statSync(box.path(".herdctl/cache/cron")).ino).toBe(ino);
  box.write("herdctl.yaml", fleet(2));
  expect(await nextRuns()).toEqual(first.map((time) => time + 86_400_000));
});
