import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { modelSandbox } from "../support/model-server.js";
import { sandbox } from "../support/sandbox.js";
import { mockService } from "../support/services.js";

const API_TOKEN = "QQQQQQQQQQ-ZZZZZZZZZZ";
const env = { API_TOKEN, SIGNING_KEY: "QQ first line\nZZ second line", SLACK_BOT_TOKEN: "s", DISCORD_BOT_TOKEN: "d" };
const pad = (length) => `printf %0${length}d 0`;

test.each([
  ["the error is cut", `{ ${pad(490)}; echo "$API_TOKEN"; } >&2`],
  ["a long line is split", `{ ${pad(64 * 1024 - 10)}; echo "$API_TOKEN"; } >&2`],
  ["the output's last MiB begins", `printf %s "$API_TOKEN"; ${pad(1024 * 1024 - 10)}`],
  ["a chat message is cut", `${pad(2490)}; printf %s "$API_TOKEN"; ${pad(479)}; echo "$API_TOKEN"`],
  ["its last line is taken", 'echo "bad key: $SIGNING_KEY" >&2'],
  ["the program stopped printing", 'printf %.15s "$API_TOKEN"'],
])("no service gets part of a secret that lies where %s", async (_, script) => {
  const service = await mockService();
  const on_error = [
    { type: "webhook", url: service.url },
    { type: "slack", channel_id: "C1", api_url: service.url },
    { type: "discord", channel_id: "1", api_url: service.url },
  ];
  const box = sandbox(
    { agents: [{ name: "a", command: ["sh", "-c", `${script}; exit 1`], hooks: { on_error } }] },
    { env },
  );
  await (await box.manager()).trigger("a", undefined, { wait: true });
  const bodies = service.requests.map(({ body }) => JSON.stringify(body));
  expect(bodies.map((body) => /QQ|ZZ/.test(body))).toEqual([false, false, false]);
});

test("metadata and work items are masked, keys too, while a shell hook gets all as it was", async () => {
  const service = await mockService();
  const script = `echo "$API_TOKEN"; echo '{"'$API_TOKEN'": [{"pin": 12345678, "n": 5}]}' > "$HERDBOOK_METADATA_FILE"`;
  const after_run = [
    { type: "webhook", url: service.url },
    { type: "shell", command: "cat > payload" },
  ];
  const box = sandbox(
    { agents: [{ name: "a", command: ["sh", "-c", script], hooks: { after_run } }] },
    // A secret that happens to be one of the payload's own words leaves its shape alone.
    { env: { API_TOKEN, CARD_SECRET: "12345678", DB_PASSWORD: "metadata", OTHER_PASSWORD: "completed" } },
  );
  await (await box.manager()).trigger("a", undefined, { wait: true, workItems: [{ id: "1", title: API_TOKEN }] });
  expect(service.requests[0].body).toMatchObject({
    event: "completed",
    job: { workItems: [{ title: "(hidden)" }] },
    result: { output: "(hidden)\n" },
    metadata: { "(hidden)": [{ pin: "(hidden)", n: 5 }] },
  });
  expect(JSON.parse(box.read("payload"))).toMatchObject({
    result: { output: `${API_TOKEN}\n` },
    metadata: { [API_TOKEN]: [{ pin: 12345678 }] },
  });
});

test("a fixture with output and sessions has no part of a secret", async () => {
  const { box, model } = await modelSandbox({ agents: [{ name: "a", working_directory: "." }] });
  box.write(".env", `API_TOKEN=${API_TOKEN}`);
  // A session's summary has the first 2,000 characters of its last message.
  model.says("Work", `${"x".repeat(1990)}${API_TOKEN}`);
  await box.cli("trigger a -p Work");
  await box.cli("fixture capture copy --with-output --with-prompts");
  const files = readdirSync(box.path("copy"), { recursive: true }).filter((name) => /stdout|\.json$/.test(name));
  const text = files.map((name) => box.read(`copy/${name}`)).join();
  expect([/QQ|ZZ/.test(text), text.includes("x****"), text.includes("x(hidden)")]).toEqual([false, true, true]);
});
