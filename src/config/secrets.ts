import { existsSync } from "node:fs";
import { delimiter, isAbsolute } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import type { Environment } from "./home.js";
import { hooksOf, sourcesOf, tokenVariablesOf } from "./tokens.js";
import type { ResolvedConfig } from "./types.js";

type Config = Pick<ResolvedConfig, "fleet" | "agents">;

const SECRET_NAME =
  /(?:TOKEN|SECRET|KEY|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|WEBHOOK)S?(?![A-Z])|(?:^|[_-])(?:PAT|PASS|DSN|AUTH|AUTHORIZATION|COOKIE)(?![A-Z])|_PWD$/i;
/** A setting, whatever the rest of its name says: `TOKEN_FILE`, `SSH_AUTH_SOCK`, `MAX_THINKING_TOKENS`. */
const ORDINARY_NAME =
  /(?:^|[_-])(?:FILE|DIR|HOME|SOCK|HOST|HOSTNAME|DOMAIN|PORT|REGION|USER|USERNAME|LOGNAME|NAME|TYPE|METHOD|MODE|ENV|LANG|TZ|TERM)$|(?:^|_)MAX_|^PATH$/i;
const LIKE_A_TOKEN = /^(?=.*\d)[\w+=-]{20,}$/;
/** From this length on, a value is unlikely to be an ordinary word or number. */
const SHORTEST_SECRET = 8;
/** The same, for one that has both letters and other characters. */
const SHORTEST_MIXED_SECRET = 6;

/** The places in a config that can hold a credential, with their variables filled in. */
interface Credentials {
  tokenVariables: Set<string>;
  hookUrls: Set<string>;
  hookHeaders: Set<string>;
  /** The commands of all shell hooks and work sources, as one text. */
  commands: string;
  /** Headers and variables that are given to hooks, MCP servers and containers. */
  settings: [name: string, value: string][];
  mcpValues: Set<string>;
  /** The variables that hooks and MCP servers name, as in `${NAME}`. */
  filledVariables: Set<string>;
}

/** Worked out once for each config, which is immutable and may have thousands of agents. */
const credentialsByConfig = new WeakMap<Config, Credentials>();

/** The names of the variables in which the hooks and work sources of any agent have their tokens. */
export function ownTokenVariables(config: Config, env: Environment): string[] {
  const { tokenVariables, hookUrls, hookHeaders, commands, filledVariables } = credentialsOf(config);
  const used = variablesWhere(env, (name, value) => {
    if (hookUrls.has(value) || isUsedIn([...hookUrls, ...hookHeaders], name, value, filledVariables)) return true;
    if (!hasSecretName(name, value) || !/^\w+$/.test(name)) return false;
    return new RegExp(`\\$\\{?${name}\\b`).test(commands) || (isDistinctive(value) && commands.includes(value));
  });
  return [...new Set([...tokenVariables, ...used])];
}

/** Every text that is to be masked. On a worker, `moreVariables` are the token variables that its coordinator knows of. */
export function secretsOf(config: Config, env: Environment, moreVariables: string[] = []): string[] {
  const { hookUrls, settings, mcpValues, filledVariables } = credentialsOf(config);
  const names = [
    ...moreVariables,
    ...ownTokenVariables(config, env),
    ...variablesWhere(env, (name, value) => isUsedIn([...mcpValues], name, value, filledVariables)),
  ];
  const named = [...entriesOf(env), ...settings];
  const values = named.flatMap(([name, value]) => (names.includes(name) || hasSecretName(name, value) ? value : []));
  const inUrls = [...named.map(([, value]) => value), ...hookUrls, ...mcpValues].flatMap(credentialsInUrls);
  return [...new Set([...values, ...hookUrls, ...inUrls].flatMap(partsOf).filter(isDistinctive))];
}

/** Whether the value is unlikely to appear in a text by chance. */
export function isDistinctive(value: string): boolean {
  const isMixed = /\p{L}/u.test(value) && /\P{L}/u.test(value);
  return value.length >= (isMixed ? SHORTEST_MIXED_SECRET : SHORTEST_SECRET);
}

/** The names of the variables that pass a test, which gets each value trimmed. */
export function variablesWhere(env: Environment, test: (name: string, value: string) => boolean): string[] {
  return entriesOf(env).flatMap(([name, value]) => (test(name, value) ? name : []));
}

function entriesOf(values: Environment = {}): [name: string, value: string][] {
  return Object.entries(values).map(([name, value = ""]) => [name, String(value).trim()]);
}

function hasSecretName(name: string, value: string): boolean {
  return SECRET_NAME.test(name) && !isOrdinary(name, value);
}

/** Whether a variable is a setting or a path, and so no secret wherever it is used. */
export function isOrdinary(name: string, value: string): boolean {
  const [path = ""] = value.split(delimiter);
  return (ORDINARY_NAME.test(name) && !LIKE_A_TOKEN.test(value)) || (isAbsolute(path) && existsSync(path));
}

/**
 * Whether these texts have the variable's value as a credential, and not as a URL's scheme, host or port. A value such as
 * `production` can be there by chance, so it counts only if the config names its variable.
 */
function isUsedIn(texts: string[], name: string, value: string, filledVariables: Set<string>): boolean {
  const isMeant = filledVariables.has(name) || SECRET_NAME.test(name) || LIKE_A_TOKEN.test(value);
  if (!isMeant || !isDistinctive(value)) return false;
  const isInAddress = (text: string) => /^\w+:\/\/[^/@]*(?:\/|$)/.exec(text)?.[0].includes(value);
  return texts.some((text) => text.includes(value) && !isInAddress(text)) && !isOrdinary(name, value);
}

/** A program may print one line of a value, or a token without its scheme. In JSON, a key's line breaks are `\n`. */
function partsOf(secret: string): string[] {
  const lines = secret.split(/[\r\n]|\\n/).map((line) => line.trim());
  return [secret, ...lines, secret.replace(/^(?:Bearer|Basic|Bot|Token) +/i, "")];
}

/** Passwords, tokens in the place of a user, and parameters that are named like secrets. */
function credentialsInUrls(text: string): string[] {
  if (!text.includes("://")) return [];
  const logins = [...text.matchAll(/(\w+):\/\/([^\s:/@]*)(?::([^\s/]*))?@/g)].flatMap(
    ([, scheme = "", user = "", password]) => {
      if (!password) return scheme.startsWith("http") ? user : [];
      // A password such as `postgres` is masked only inside a URL's login.
      const isWord = !isDistinctive(password) || password === user || scheme.startsWith(password);
      return isWord ? `${user}:${password}@` : password;
    },
  );
  const parameters = [...text.matchAll(/[?&;]([\w-]+)=([^\s&;#]+)/g)].flatMap(([, name = "", value = ""]) =>
    hasSecretName(name, value) || /^sig(?:nature)?$/i.test(name) ? value : [],
  );
  return [...logins, ...parameters].flatMap((value) => [value, unescapeUrl(value)]);
}

function credentialsOf(config: Config): Credentials {
  const known = credentialsByConfig.get(config);
  if (known) return known;
  const { agents } = config;
  const hooks = agents.flatMap(hooksOf);
  const webhooks = hooks.filter((hook) => hook.type === "webhook");
  const servers = agents.flatMap(({ mcp_servers = {} }) => Object.values(mcp_servers));
  const headers = webhooks.flatMap((hook) => entriesOf(hook.headers));
  const ofServers = servers.flatMap((server) => [...entriesOf(server.env), ...entriesOf(server.headers)]);
  const commands = [
    ...hooks.flatMap((hook) => (hook.type === "shell" ? hook.command : [])),
    ...agents.flatMap(sourcesOf).flatMap((source) => (source.type === "command" ? source.command : [])),
  ];
  const credentials = {
    tokenVariables: new Set(tokenVariablesOf(config).map(([, name]) => name)),
    hookUrls: new Set(webhooks.map(({ url }) => url)),
    hookHeaders: new Set(headers.map(([, value]) => value)),
    commands: [...new Set(commands)].join("\n"),
    settings: [...headers, ...ofServers, ...agents.flatMap(({ docker }) => entriesOf(docker?.env))],
    mcpValues: new Set([...ofServers.map(([, value]) => value), ...servers.flatMap(({ url }) => url ?? [])]),
    filledVariables: new Set(agents.flatMap((agent) => agent.filledVariables ?? [])),
  };
  credentialsByConfig.set(config, credentials);
  return credentials;
}
