import * as z from "zod/mini";

/** The barrier that a repair leaves, in a ledger of any kind. What came before it may be incomplete. */
export const ledgerRepaired = z.strictObject({
  type: z.literal("ledger.repaired"),
  /** The name of the file beside this one that has the damaged ledger, whole. */
  original: z.string(),
  /** The number of lines in that file which were not copied unchanged. */
  damagedLines: z.int(),
  /** Known from gaps in `seq`. More may have been at the file's end. */
  missingCommits: z.int(),
});

export type LedgerRepaired = z.infer<typeof ledgerRepaired>;
