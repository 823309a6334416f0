import type { DataOf } from "../../occupancy/contracts.js";
import { examine } from "../../occupancy/doctor.js";
import { table } from "../format.js";
import { respond } from "./answer.js";

export function doctor(options: { json?: boolean }): Promise<number> {
  return respond<DataOf<"doctor">>("doctor", options.json, (context) => {
    const checks = examine(context);
    const rows = checks.flatMap(({ name, status, detail, fix }) =>
      [...detail.split("\n"), ...(fix ? [`Fix: ${fix}`] : [])].map((line, index) =>
        index ? ["", "", line] : [name, status, line],
      ),
    );
    const failed = checks.filter(({ status }) => status === "fail").map(({ name }) => name);
    const error = failed.length > 0 ? { code: "check_failed", message: `Failed: ${failed.join(", ")}.` } : undefined;
    return { data: { checks }, text: () => table(["CHECK", "STATUS", "DETAIL"], rows), error };
  });
}
