import type { Node } from '../../model/nodes/node.ts';
import type { NodeVolume } from '../../model/volumes/host-volume.ts';
import type { State } from '../../state/tables.ts';
import type { Transaction } from '../transaction.ts';

/** A node tells of the volumes in its configuration. The dynamic ones are the server's to know. */
export function withDynamicVolumes(state: State, node: Node): Node {
  const configured = Object.values(node.HostVolumes ?? {}).filter(({ ID }) => !ID);
  const dynamic = state.hostVolumes
    .find({ node: node.ID })
    .map(({ ID, Name, HostPath }): NodeVolume => ({ ID, Name, Path: HostPath, ReadOnly: false }));
  const all = [...configured, ...dynamic];
  return { ...node, HostVolumes: all.length > 0 ? Object.fromEntries(all.map((each) => [each.Name, each])) : null };
}

/** A volume outlasts its node's record. That returns if the node was only stopped for long enough to be collected. */
export function settleVolumeStates(tx: Transaction): void {
  for (const { before, after } of tx.changes.in(tx.nodes)) {
    const node = after ?? before;
    if (!node || (before && after)) continue;
    for (const volume of tx.hostVolumes.find({ node: node.ID }))
      tx.hostVolumes.put({ ...volume, State: after ? 'ready' : 'unavailable', ModifyTime: tx.now });
  }
}
