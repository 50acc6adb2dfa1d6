import type { Node } from '../nodes/node.ts';
import type { CheckState, CheckStatus } from './check.ts';
import type { ServiceRegistration } from './service.ts';

/** What stands in for Consul says that it is the version whose shapes it has. */
export const CONSUL_VERSION = '1.21.0+builtin';

/** An instance of the `consul` provider, with all that Consul would tell of it. */
export interface ConsulInstance {
  readonly service: ServiceRegistration;
  readonly node: Node;
  /** Its allocation is. It stays so after its node is back, until the node has told how it stands. */
  readonly isUnknown: boolean;
  /** By id. */
  readonly checks: readonly (readonly [string, CheckState])[];
}

export type ConsulStatus = Exclude<CheckStatus, 'pending'>;

/** To Consul, a check that has yet to pass has failed. */
export const consulStatus = (status: CheckStatus): ConsulStatus => (status === 'pending' ? 'critical' : status);
