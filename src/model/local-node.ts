import type { StringMap } from './record.ts';

/** What an operator may choose for a node of the local cluster. What is left out is measured, or has a default. */
export interface NodeChoices {
  readonly Name?: string;
  readonly Datacenter?: string;
  readonly NodeClass?: string;
  readonly NodePool?: string;
  readonly Meta?: StringMap;
  /** In MHz. */
  readonly CPU?: number;
  readonly MemoryMB?: number;
}

/** One node of the local cluster, as it is kept between runs of the agent. */
export interface LocalNode extends NodeChoices {
  readonly ID: string;
  readonly Name: string;
  /** Counts from 1. It picks the node's own loopback address, where the OS has more than one. */
  readonly Ordinal: number;
}

/** Each node takes a loopback address of its own, from 127.0.0.1 up. */
export const MOST_LOCAL_NODES = 250;
