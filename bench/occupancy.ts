import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ClaimsEvent } from "../src/events/claims.js";
import { againstEmpty, againstNode, at, bin } from "./harness.js";
import { addLeases } from "./seed.js";
import { SeededLedger } from "./seeded-ledger.js";

/** As many as fit after the last snapshot: the worst case for a new process. */
const UNCACHED_LEASES = 25;

/** As on a desktop. */
const BYSTANDERS = 500;

export function occupancy(): void {
  const bystanders = Array.from({ length: BYSTANDERS }, () => spawn("sleep", ["600"], { stdio: "ignore" }));
  try {
    measure();
  } finally {
    for (const child of bystanders) child.kill();
  }
}

function measure(): void {
  const repository = at("repository");
  mkdirSync(join(repository, ".git"), { recursive: true });
  writeFileSync(join(repository, ".git/HEAD"), "ref: refs/heads/main\n");
  const edit = JSON.stringify({
    cwd: repository,
    tool_name: "Edit",
    tool_input: { file_path: join(repository, "a.ts") },
  });
  const fleet = (words: string, input?: string) => (home: string) =>
    bin("fleet", repository, words.split(" "), { env: { HERDBOOK_HOME: home, FLEET_OWNER: "me" }, input });

  const ledger = new SeededLedger<ClaimsEvent>(at("many-claims/claims"));
  addLeases(ledger, 500_000);
  fleet("claims")(at("many-claims"))();
  addLeases(ledger, UNCACHED_LEASES);

  const rows = [
    ["fleet repo", 3, fleet("repo .")],
    ["The edit guard", 3, fleet("hook claude", edit)],
    ["fleet status", 4, fleet("status")],
    ["fleet claim", 4, fleet("claim .")],
  ] as const;
  fleet("claim .")(at("one-claim"))();
  for (const [work, target, on] of rows)
    againstNode(`${work}, among ${BYSTANDERS} processes`, target, 21, on(at("one-claim")));
  for (const [work, , on] of rows) againstEmpty(work, 21, on, at("many-claims"));
}
