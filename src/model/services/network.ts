import type { Network, TaskGroup } from '../../jobspec/types.ts';

/** What a node found when it set up an allocation's network. All is empty but `DNS` unless it has an address of its own. */
export interface NetworkStatus {
  readonly InterfaceName: string;
  readonly Address: string;
  readonly AddressIPv6: string;
  /** As the job has it. */
  readonly DNS: Network['DNS'];
}

export type NamespaceMode = 'bridge' | 'none';

/** Not Nomad's: the attribute in which a node says why it offers no bridge network. */
export const BRIDGE_OBSTACLE = 'nomadish.bridge.unavailable';

/** Undefined if the group's tasks share no network namespace. */
export function namespaceModeOf({ Networks }: TaskGroup): NamespaceMode | undefined {
  const mode = Networks?.[0]?.Mode;
  return mode === 'bridge' || mode === 'none' ? mode : undefined;
}
