import { cpus, loadavg } from 'node:os';

/** What a figure was measured on. */
export const describeMachine = (): string =>
  `Node ${process.version} on ${cpus().length} cores of ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}`;
