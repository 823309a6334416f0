import { expect } from "vitest";

/** Waits for a process to print its dashboard's URL. */
export async function announced(child) {
  await expect.poll(() => child.seen).toMatch(/Dashboard: \S+\n/);
  const url = new URL(/Dashboard: (\S+)/.exec(child.seen)[1]);
  return { child, origin: url.origin, port: url.port, token: url.searchParams.get("token") };
}

export const serve = (box, args = "--port 0") => announced(box.cli(`web ${args}`));

/** A command agent that takes no lease. */
export const scripted = (name, script, more = {}) => ({
  name,
  command: ["sh", "-c", script],
  workspace_claim: "off",
  ...more,
});

/** In a script, waits for the test to write this file. */
export const until = (file) => `until [ -e ${file} ]; do sleep 0.02; done`;
