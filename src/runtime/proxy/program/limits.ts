export interface Limits {
  /** How long a caller is held while no instance will take it. */
  readonly holdMs: number;
  /** How long a silent caller is given to greet, before it is taken for one that waits for the service to speak. */
  readonly greetingMs: number;
  /** For an HTTP caller. TCP connections and WebSockets may be idle for ever. */
  readonly idleMs: number;
  /** On each listener. */
  readonly maxConnections: number;
}

export const LIMITS: Limits = { holdMs: 3000, greetingMs: 250, idleMs: 300_000, maxConnections: 4096 };

/** A small buffer stops reading as soon as the other side stops taking. Keep-alives find peers that have vanished. */
export const SOCKET_OPTIONS = {
  allowHalfOpen: true,
  noDelay: true,
  keepAlive: true,
  keepAliveInitialDelay: 60_000,
  highWaterMark: 1024,
} as const;
