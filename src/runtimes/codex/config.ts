import { dirname, join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { asObject, asText, type Json } from "../../adapters/json-lines.js";
import { codexHome } from "../../config/home.js";
import { readTextFile } from "../../config/text-file.js";
import type { FileAccess } from "../program.js";

const PROFILE = "herdbook";

/** The variables that the model providers in the user's `config.toml` read. */
export function providerVariables(env: NodeJS.ProcessEnv): string[] {
  const providers = Object.values(asObject(userConfig(env).model_providers) ?? {}).map(asObject);
  return providers
    .flatMap((provider) => [provider?.env_key, ...Object.values(asObject(provider?.env_http_headers) ?? {})])
    .flatMap((name) => asText(name) ?? []);
}

/**
 * The arguments for a sandbox that also hides files, which `--sandbox` cannot do. A permission profile ignores the
 * user's `sandbox_workspace_write` settings, so they are carried over.
 */
export function permissionProfile(mayWrite: boolean, access: FileAccess, env: NodeJS.ProcessEnv): string[] {
  const own = (mayWrite && asObject(userConfig(env).sandbox_workspace_write)) || {};
  const writable = [own.writable_roots, mayWrite && access.metadataFile && dirname(access.metadataFile)].flat();
  const rules = [
    ...(own.exclude_tmpdir_env_var ? [[":tmpdir", "read"]] : []),
    ...(own.exclude_slash_tmp ? [[":slash_tmp", "read"]] : []),
    // Codex accepts patterns only in deny rules.
    ...writable.flatMap((path) => (typeof path === "string" && !isPattern(path) ? [[path, "write"]] : [])),
    ...access.hidden.flatMap(patternsFor).map((pattern) => [pattern, "deny"]),
  ];
  const filesystem = Object.entries(Object.fromEntries(rules)).map(
    ([path, rule]) => `${JSON.stringify(path)}="${rule}"`,
  );
  const profile = [
    `extends="${mayWrite ? ":workspace" : ":read-only"}"`,
    `filesystem={${filesystem.join()}}`,
    `network={enabled=${own.network_access === true}}`,
  ];
  return [`--config=default_permissions="${PROFILE}"`, `--config=permissions.${PROFILE}={${profile.join()}}`];
}

function isPattern(path: string): boolean {
  return /[*?[\]]/.test(path);
}

/** A path that Codex would read as a pattern is escaped. A pattern covers only files, and not the folders that match. */
function patternsFor(path: string): string[] {
  const escaped = path.replace(/[*?[\]{}]/g, "[$&]");
  return isPattern(path) ? [escaped, `${escaped}/**`] : [path];
}

function userConfig(env: NodeJS.ProcessEnv): Json {
  const file = readTextFile(join(codexHome(env), "config.toml"));
  try {
    return "text" in file ? parse(file.text, { integersAsBigInt: "asNeeded" }) : {};
  } catch (error) {
    // Codex reports the fault itself, in the job's output.
    if (error instanceof TomlError) return {};
    throw error;
  }
}
