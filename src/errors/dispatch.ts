/** A failure of `herdr-dispatch`. Its codes are the broker protocol's, which include Herdr's own codes. */
export class DispatchError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
    this.name = "DispatchError";
  }
}

export const conflict = (message: string) => new DispatchError("event_conflict", message);

/** For a `catch` that takes an expected failure as a value. */
export function asFault(error: unknown): DispatchError {
  if (error instanceof DispatchError) return error;
  throw error;
}

export function hasCode(error: unknown, ...codes: string[]): error is DispatchError {
  return error instanceof DispatchError && codes.includes(error.code);
}
