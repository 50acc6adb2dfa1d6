import type { Socket } from 'node:net';
import type { Listener } from '../plan.ts';
import type { Limits } from './limits.ts';
import type { ProxyLog } from './log.ts';

/** What one kind of listener does with its connections. */
export interface Handler<Kind extends Listener = Listener> {
  /** If it rejects, the connection is reset. */
  accept(caller: Socket): Promise<void>;
  update(listener: Kind): void;
  /** Asks callers to leave, where the protocol has a way to. */
  drain?(): void;
}

export interface Surroundings {
  readonly log: ProxyLog;
  readonly limits: Limits;
  /** What all listeners together have taken on. */
  readonly load: { connections: number; requests: number };
}
