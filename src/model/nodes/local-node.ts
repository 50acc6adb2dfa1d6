import type { Nanos } from '../../base/time.ts';
import { printable } from '../../base/words.ts';
import type { StringMap } from '../record.ts';
import { obstacleToSupplying } from './node-attributes.ts';
import type { DynamicMeta } from './node-meta.ts';
import { ALL_NODES_POOL, isPoolName } from './node-pool.ts';

/** What an operator may choose for a node of the local cluster. What is left out is measured, or has a default. */
export interface NodeChoices {
  /** A UUID in lower case. */
  readonly ID?: string;
  readonly Name?: string;
  readonly Datacenter?: string;
  readonly NodeClass?: string;
  readonly NodePool?: string;
  readonly Meta?: StringMap;
  /** Only those that `obstacleToSupplying` has nothing against. */
  readonly Attributes?: StringMap;
  /** In MHz. */
  readonly CPU?: number;
  readonly MemoryMB?: number;
  /** Its own Docker engine, as in `DOCKER_HOST`. */
  readonly DockerHost?: string;
}

export interface StopChoices {
  /** As in a network partition, rather than a power failure. */
  readonly KeepsTasks: boolean;
}

/** One node of the local cluster, as it is kept between runs of the agent. */
export interface LocalNode extends NodeChoices {
  readonly ID: string;
  readonly Name: string;
  /** Counts from 1. It picks the node's own loopback address, where the OS has more than one. */
  readonly Ordinal: number;
  readonly DynamicMeta?: DynamicMeta;
  /** Set from `node stop` until `node start`. */
  readonly Stopped?: StopChoices & { readonly Since: Nanos };
}

/** Each node takes a loopback address of its own, from 127.0.0.1 up. */
export const MOST_LOCAL_NODES = 1000;

const complaintUnless = (holds: boolean, complaint: string): string | undefined => (holds ? undefined : complaint);

/** What is wrong with a choice, if anything. Empty means the default. In a job, `*` and `all` stand for every node. */
export const NODE_RULES = {
  ID: (id: string) =>
    complaintUnless(
      /^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})?$/.test(id),
      "A node's id must be a UUID in lower case",
    ),
  Name: (name: string) =>
    complaintUnless(!/^-|\p{Cc}/u.test(name), "A node's name cannot start with a dash or hold control characters"),
  Datacenter: (name: string) =>
    complaintUnless(!/[*\p{Cc}]/u.test(name), "A node's datacenter cannot hold * or control characters"),
  NodePool: (name: string) =>
    complaintUnless(
      name === '' || (name !== ALL_NODES_POOL && isPoolName(name)),
      'A node\'s pool takes up to 128 letters, digits, - and _, and cannot be "all"',
    ),
  DockerHost: (endpoint: string) =>
    complaintUnless(
      /^(unix:\/\/\/\P{Cc}+)?$/u.test(endpoint),
      "A Docker endpoint must be unix:// and an absolute path, since containers mount this machine's folders",
    ),
  Attribute(name: string): string | undefined {
    const obstacle = obstacleToSupplying(name);
    return obstacle && `A node cannot be given the attribute "${printable(name)}": ${obstacle}`;
  },
} as const;
