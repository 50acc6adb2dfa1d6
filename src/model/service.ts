import type { Indexed, JobKey } from './record.ts';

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
}

export interface ServiceRegistration extends ServiceInstance, Indexed {}

/** A row of the service list: the names in one namespace, each with the tags of all its instances. */
export interface ServiceListing {
  readonly Namespace: string;
  readonly Services: readonly { readonly ServiceName: string; readonly Tags: readonly string[] }[];
}
