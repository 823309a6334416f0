import type { ReadContext } from "../../../operations/context.js";
import { type AuditOptions, openLedgers } from "./open-ledgers.js";
import { contextFor } from "./read-context.js";

/** For a command that reads all three ledgers, and works without a fleet. */
export async function auditContext(options: AuditOptions, command: string): Promise<ReadContext> {
  const ledgers = await openLedgers(options, command);
  return contextFor(options, ledgers.fleet, async () => ledgers);
}
