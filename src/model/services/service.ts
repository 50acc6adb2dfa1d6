import type { ConnectRole } from '../../jobspec/connect/roles.ts';
import type { Service } from '../../jobspec/types.ts';
import type { Indexed, JobKey, StringMap } from '../record.ts';
import type { CheckState, CheckStates, CheckStatus } from './check.ts';

/** One instance of a service, as its node reports it. */
export interface ServiceInstance extends JobKey {
  /** `_nomad-task-<allocation>-<task, or group-NAME>-<service>-<port label>` */
  readonly ID: string;
  readonly ServiceName: string;
  readonly AllocID: string;
  readonly NodeID: string;
  readonly Datacenter: string;
  readonly Address: string;
  readonly Port: number;
  readonly Tags: readonly string[];
  /** Nomad's catalog has only its own provider's services, and so neither this nor what follows. */
  readonly Provider: Service['Provider'];
  readonly Meta?: StringMap;
  readonly TaggedAddresses?: StringMap;
  readonly Weights?: { readonly Passing: number; readonly Warning: number };
  readonly Connect?: MeshPart;
}

/** The part that an instance plays in the mesh. A sidecar is an instance of its own, beside the one that it fronts. */
export interface MeshPart {
  readonly Role: ConnectRole;
  /** The services that the mesh reaches through it: a sidecar's one, a native's own, or a terminating gateway's. */
  readonly Destinations: readonly string[];
  /** The registration that a sidecar fronts, whose checks count as its own. */
  readonly DestinationID?: string;
}

export const isSidecar = ({ Connect }: ServiceInstance): boolean => Connect?.Role === 'proxy';

/** Whether the mesh reaches that service through it. A terminating gateway's `*` stands for any, and case is ignored. */
export const leadsTo = ({ Connect }: ServiceInstance, name: string): boolean =>
  Connect?.Destinations.some((each) => each === '*' || each.toLowerCase() === name.toLowerCase()) ?? false;

export interface ServiceRegistration extends ServiceInstance, Indexed {
  /** The worst of its checks. With none, it is passing. It is critical while its allocation is `unknown`. */
  readonly Health: CheckStatus;
}

/** As a client has it. Nomad's catalog tells no health. */
export interface SeenRegistration extends ServiceInstance, Indexed {
  readonly Health: CheckStatus | undefined;
}

/** A row of the service list: the names in one namespace, each with the tags of all its instances. */
export interface ServiceListing {
  readonly Namespace: string;
  readonly Services: readonly { readonly ServiceName: string; readonly Tags: readonly string[] }[];
}

/** Those of an allocation's checks that vouch for one of its instances, by id. */
export const checksFor = ({ ID, Connect }: ServiceInstance, states: CheckStates = {}): [string, CheckState][] =>
  Object.entries(states).filter(([, { ServiceID }]) => ServiceID === ID || ServiceID === Connect?.DestinationID);
