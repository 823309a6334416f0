/** Calls that are made together, before the next microtask, share one run of `work`. It starts after all of them. */
export function coalesced<Result>(work: () => Result | Promise<Result>): () => Promise<Result> {
  let pending: Promise<Result> | undefined;
  return () => {
    pending ??= Promise.resolve().then(() => {
      pending = undefined;
      return work();
    });
    return pending;
  };
}
