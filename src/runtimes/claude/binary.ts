import { createRequire } from "node:module";
import { findProgram } from "../../adapters/processes/find-program.js";
import type { Runtime } from "../../events/runtime.js";

export const SDK_PACKAGE = "@anthropic-ai/claude-agent-sdk";
export const INSTALL_CLAUDE = "npm install -g @anthropic-ai/claude-code";

/** `sdk` prefers the program that ships with the Agent SDK. `cli` uses the one on PATH. */
export function findClaude(runtime: Runtime, env: NodeJS.ProcessEnv): string | undefined {
  return (runtime === "sdk" ? findSdkClaude() : undefined) ?? findProgram("claude", env.PATH);
}

function findSdkClaude(): string | undefined {
  const sdk = resolveFrom(import.meta.url, SDK_PACKAGE);
  if (!sdk) return undefined;
  const platformPackage = `${SDK_PACKAGE}-${process.platform}-${process.arch}`;
  const [glibc, musl] = ["", "-musl"].map((libc) => resolveFrom(sdk, `${platformPackage}${libc}/claude`));
  // Some package managers install both builds.
  return glibc && musl && !usesGlibc() ? musl : (glibc ?? musl);
}

function usesGlibc(): boolean {
  return "glibcVersionRuntime" in (process.report.getReport() as { header: object }).header;
}

function resolveFrom(parent: string, specifier: string): string | undefined {
  try {
    return createRequire(parent).resolve(specifier);
  } catch {
    return undefined;
  }
}
