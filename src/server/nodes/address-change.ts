import { sortBy } from '../../base/collections.ts';
import { portsHeldBy } from '../../model/allocations/allocated-resources.ts';
import type { NodeFingerprint } from '../../model/nodes/node.ts';
import { shortId } from '../../model/record.ts';
import type { State } from '../../state/tables.ts';
import type { NodeNews } from './nodes.ts';

/** The message is one row of a table. The event's details hold every id. */
const MOST_NAMED = 10;

/** For each address that a node has given up, the allocations whose ports are still on it. */
export function newsOfOldAddresses(state: State, before: NodeFingerprint, after: NodeFingerprint): NodeNews[] {
  const current = addressesOf(after);
  return [...addressesOf(before)].flatMap((address) => {
    if (current.has(address)) return [];
    const users = state.allocations
      .find({ node: after.ID, ended: false, wanted: true })
      .filter(({ AllocatedResources }) => portsHeldBy(AllocatedResources).some(({ HostIP }) => HostIP === address));
    if (users.length === 0) return [];
    const names = sortBy(users, ({ Name }) => Name).map(({ Name, ID }) => `${Name} (${shortId(ID)})`);
    const rest = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
    return {
      Subsystem: 'Network',
      Message: `Still using the old address ${address} until replaced: ${names.slice(0, MOST_NAMED).join(', ')}${rest}`,
      Details: { address, allocations: users.map(({ ID }) => shortId(ID)).join(' ') },
    };
  });
}

const addressesOf = ({ NodeResources }: NodeFingerprint): Set<string> =>
  new Set(NodeResources.NodeNetworks?.flatMap(({ Addresses }) => Addresses?.map(({ Address }) => Address) ?? []));
