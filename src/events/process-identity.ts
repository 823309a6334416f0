/** Identifies one process permanently. A pid alone is reused, and means nothing in another namespace. */
export interface ProcessIdentity {
  pid: number;
  /** The start time, in the operating system's own notation. */
  start: string;
  boot: string;
  namespace: string;
}

/** `unknown` is a process that cannot be seen from here. It is never taken for dead. */
export type Liveness = "alive" | "dead" | "unknown";

export function isSameProcess(a: ProcessIdentity | undefined, b: ProcessIdentity): boolean {
  return a?.pid === b.pid && a.start === b.start && a.boot === b.boot && a.namespace === b.namespace;
}
