import type { Check } from "../../audit/checks/check.js";
import { table } from "./format.js";

export function checkTable(checks: Check[]): string {
  const rows = checks.flatMap(({ name, status, detail, fix }) => {
    const lines = [...detail.split("\n"), ...(fix?.split("\n") ?? []).map((command) => `Fix: ${command}`)];
    return lines.map((line, index) => (index ? ["", "", line] : [name, status, line]));
  });
  return table(["CHECK", "STATUS", "DETAIL"], rows);
}

export function failedChecks(checks: Check[]): string | undefined {
  const failed = checks.filter(({ status }) => status === "fail").map(({ name }) => name);
  return failed.length > 0 ? `Failed: ${failed.join(", ")}.` : undefined;
}
