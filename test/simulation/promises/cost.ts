/** With the thresholds of bundle.ts: the commits since the snapshot, and those since the last index segment. */
export const MOST_LEDGER_BYTES = 5 * 1024;

/** Promise 5: an everyday command, which reads the state and looks up a new id, costs no more as the ledger grows. */
export function checkCost(copy, { path, size, entries }, insist) {
  const everydayCommand = () => {
    const ledger = copy.newReader();
    ledger.read();
    return [...ledger.find("event:new")];
  };
  // No cache can cover what a crash left after the last commit, and an unfinished line is read twice.
  const bound = MOST_LEDGER_BYTES + 2 * (size - entries.at(-1).end);
  // The first may have to make up for caches that a fault took.
  everydayCommand();
  if (copy.bytesRead.get(path) > bound) everydayCommand();
  const bytes = copy.bytesRead.get(path);
  insist(bytes <= bound, () => `a fresh process read ${bytes} of the ${size} bytes of ${path}`);
}
