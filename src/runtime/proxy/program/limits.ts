import { getHeapStatistics } from 'node:v8';

export interface Limits {
  /** How long a caller is held while no instance will take it. */
  readonly holdMs: number;
  /** Callers are also held for this long after a service has lost its last instance, as one of `count = 1` does in a rollout. */
  readonly gapMs: number;
  /** How long a silent caller is given to greet, before it is taken for one that waits for the service to speak. */
  readonly greetingMs: number;
  /** For an HTTP caller. TCP connections and WebSockets may be idle for ever. */
  readonly idleMs: number;
  /** Of the whole proxy. */
  readonly maxConnections: number;
  /** HTTP requests that wait for their answer to begin. */
  readonly maxRequests: number;
}

/** A flood is turned away before it fills the heap, so the task's `memory` decides how much the proxy takes on. */
const HEAP_BYTES_PER_CONNECTION = 32 * 1024;
const HEAP_BYTES_PER_REQUEST = 64 * 1024;
const heapBytes = getHeapStatistics().heap_size_limit;

export const LIMITS: Limits = {
  holdMs: 3000,
  gapMs: 30_000,
  greetingMs: 250,
  idleMs: 300_000,
  maxConnections: Math.floor(heapBytes / HEAP_BYTES_PER_CONNECTION),
  maxRequests: Math.floor(heapBytes / HEAP_BYTES_PER_REQUEST),
};

export const atLimit = (count: number, things: string): string =>
  `the proxy is at its limit of ${count} ${things}, which more memory in sidecar_task would raise`;

/** A small buffer stops reading as soon as the other side stops taking. Keep-alives find peers that have vanished. */
export const SOCKET_OPTIONS = {
  allowHalfOpen: true,
  noDelay: true,
  keepAlive: true,
  keepAliveInitialDelay: 60_000,
  highWaterMark: 1024,
} as const;
