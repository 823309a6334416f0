import { FleetManagerError, systemCode } from "./base.js";

/** So little disk space is left that a job could not keep its output, or have its end recorded. */
export class DiskFullError extends FleetManagerError {
  readonly detail: string;

  constructor(detail: string) {
    super(`No job can start: ${detail}. \`herdbook prune\` removes old output.`, { code: "DISK_FULL" });
    this.detail = detail;
  }
}

/** Whether this error, or one of its causes, is due to a full disk or an exhausted quota. */
export function isDiskFull(error: unknown): boolean {
  if (error instanceof DiskFullError || ["ENOSPC", "EDQUOT"].includes(systemCode(error) ?? "")) return true;
  return error instanceof Error && isDiskFull(error.cause);
}

/** Whether the work was done. It is false only if the disk is full. */
export async function unlessDiskFull(work: () => Promise<unknown>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (isDiskFull(error)) return false;
    throw error;
  }
}
