import { expect, test } from "vitest";
import { Mask } from "../../src/adapters/mask.js";
import { loadFleet } from "../../src/config/load.js";
import { ownTokenVariables, secretsOf } from "../../src/config/secrets.js";
import { agentEnvironment } from "../../src/jobs/confinement.js";
import { sandbox } from "../support/sandbox.js";

async function fleetWith(env, settings = {}) {
  const box = sandbox({ agents: [{ name: "a" }, { name: "other", ...settings }] });
  const { config } = await loadFleet(box.dir, env);
  const given = Object.keys(await agentEnvironment(env, config, config.agents[0]));
  return { mask: new Mask(secretsOf(config, env)), tokens: ownTokenVariables(config, env).sort(), given };
}

test.each([
  ["GITHUB_TOKEN_RO", "made-up-value"],
  ["SECRET_KEY_BASE", "made-up-value"],
  ["PGPASSWORD", "hunter2"],
  ["MYSQL_PWD", "made-up-value"],
  ["npm_config__authToken", "made-up-value"],
  ["SLACK_TOKEN_USER", "xoxp-0123456789-made-up-value"],
  ["HOOK_AUTH", "Bearer made-up-value", "made-up-value"],
  ["SIGNING_KEY", "first line of it\r\n  second line of it", "second line of it"],
  ["GOOGLE_CREDENTIALS", '{"private_key":"first line\\nsecond line of it\\n"}', "second line of it"],
  ["DATABASE_URL", "postgres://app:p%40ss-made-up@db:5432/shop", "p@ss-made-up"],
  ["DATABASE_URL", "postgres://app:p@ss-made-up@db:5432/shop", "p@ss-made-up"],
  ["DATABASE_URL", "postgres://app:pw@db/shop", "app:pw@"],
  ["REDIS_URL", "redis://:made-up-value@cache", "made-up-value"],
  ["REMOTE", "https://made-up-value@example.com/shop.git", "made-up-value"],
  ["FEED", "https://example.com/feed?page=12345678&api_key=made-up-value", "made-up-value"],
])("%s=%j is masked", async (name, value, part = value) => {
  expect((await fleetWith({ [name]: value })).mask.text(`[${part}]`)).toBe("[(hidden)]");
});

test("ordinary values are neither masked nor withheld, even where a hook or an MCP server uses them", async () => {
  const env = {
    PATH: "/usr/local/bin:/usr/bin",
    PORT: "8080",
    BASE: "https://hooks.example.com",
    NODE_ENV: "production",
    PROJECT: import.meta.dirname,
    SSH_AUTH_SOCK: "/run/agent.sock",
    TOKEN_FILE: "/run/secrets/token",
    GIT_AUTHOR_EMAIL: "fleet@example.com",
    KEYBOARD_LAYOUT: "us-international",
    MAX_THINKING_TOKENS: "10000000",
    USE_TOKEN: "true",
  };
  const { mask, tokens } = await fleetWith(
    { ...env, DATABASE_URL: "postgres://postgres:postgres@db/shop" },
    {
      hooks: {
        on_error: [
          { type: "webhook", url: "${BASE}:${PORT}/done", headers: { "X-Env": "${NODE_ENV}" } },
          { type: "shell", command: "PATH=$PATH report $TOKEN_FILE" },
        ],
      },
      mcp_servers: { files: { command: "files", env: { PATH: "${PATH}", ROOT: "${PROJECT}", API: "${BASE}" } } },
    },
  );
  const text = `${Object.values(env).join(" ")} postgres `;
  expect([mask.text(text), tokens]).toEqual([text, []]);
});

test("what any agent's hooks, work sources and MCP servers use is masked, and the first two count as tokens", async () => {
  const own = ["BOT", "DEPLOY_TOKEN", "FILLED_TOKEN", "FORGE", "IN_HEADER", "IN_PATH", "TRACKER_KEY", "WHOLE"];
  const env = Object.fromEntries([...own, "MCP_A", "MCP_B"].map((name) => [name, `made-up-${name}-value`]));
  env.WHOLE = "https://made-up.example.com";
  const { mask, tokens } = await fleetWith(env, {
    work_source: { repo: "acme/shop", auth: { token_env: "FORGE" } },
    schedules: { s: { interval: "1h", work_source: { command: ["sh", "-c", "list $TRACKER_KEY"] } } },
    hooks: {
      after_run: [
        { type: "slack", channel_id: "C1", bot_token_env: "BOT" },
        { type: "webhook", url: "https://example.com/${IN_PATH}", headers: { "X-Sign": "v1 ${IN_HEADER}" } },
        { type: "webhook", url: "${WHOLE}", headers: { Authorization: "Bearer written-in-the-file" } },
        { type: "shell", command: "deploy $DEPLOY_TOKEN ${FILLED_TOKEN}" },
      ],
    },
    mcp_servers: {
      local: { command: "x", env: { LOGIN: "${MCP_A}" } },
      remote: { url: "https://example.com", headers: { "X-Id": "${MCP_B}" } },
    },
  });
  expect(tokens).toEqual(own);
  for (const value of [...Object.values(env), "written-in-the-file"]) expect(mask.text(value)).toBe("(hidden)");
});

test("a value that a hook or an MCP server has by chance is neither masked nor withheld", async () => {
  const env = { STAGE: "production", GH_REPO: "acme/shop", FORMAT: "application/json", LEVEL: "information" };
  const url = "https://example.com/acme/shop/production";
  const { mask, given } = await fleetWith(env, {
    hooks: { on_error: [{ type: "webhook", url, headers: { Accept: "application/json" } }] },
    mcp_servers: { files: { command: "files", env: { LOG: "information" } } },
  });
  const text = Object.values(env).join(" ");
  expect([mask.text(text), given]).toEqual([text, Object.keys(env)]);
});

test("a token that is written out in a hook is withheld, and a setting that equals a short one is not", async () => {
  const env = { A: "made-up-0123456789-value", B_KEY: "made-up-b", STAGE: "production", NODE_ENV: "production" };
  const url = `https://example.com/${env.A}/${env.B_KEY}/\${STAGE}`;
  expect((await fleetWith(env, { hooks: { on_error: [{ type: "webhook", url }] } })).given).toEqual(["NODE_ENV"]);
});

test.each([
  ["cli", ["CLAUDE_CODE_OAUTH_TOKEN", "AZURE_CLIENT_SECRET"]],
  ["codex", ["CODEX_API_KEY"]],
])("%s keeps its own login, and no token that is only named like one", async (runtime, logins) => {
  const names = [...logins, "CLAUDE_SLACK_TOKEN", "CODEX_GITHUB_TOKEN", "AZURE_DEVOPS_EXT_PAT"];
  const env = Object.fromEntries(names.map((name) => [name, `made-up-${name}`]));
  const hooks = { on_error: [{ type: "shell", command: `report $${names.join(" $")}` }] };
  const box = sandbox({ agents: [{ name: "a", runtime, hooks }] });
  const { config } = await loadFleet(box.dir, env);
  const given = await agentEnvironment({ ...env, HOME: box.env.HOME }, config, config.agents[0]);
  expect(Object.keys(given)).toEqual([...logins, "HOME"]);
});
