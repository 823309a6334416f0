/**
 * For a loop that meets the same fault at every turn: a message is reported only if it differs from the one before.
 * Pass `undefined` when the fault has cleared, so that its return is reported. Make one for each source of faults.
 */
export function withoutRepeats<Fault extends Error | string>(
  report: (fault: Fault) => void,
): (fault: Fault | undefined) => undefined {
  let last: string | undefined;
  return (fault) => {
    const message = typeof fault === "string" ? fault : fault?.message;
    if (fault !== undefined && message !== last) report(fault);
    last = message;
  };
}
