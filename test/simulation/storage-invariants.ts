// What must hold of CSI volumes. As in invariants.ts, none of it asks the rules that it checks.

import { groupBy } from '../../src/base/collections.ts';
import { groupOf, hasEnded } from '../../src/model/allocations/allocation.ts';
import { isStuck } from '../../src/model/allocations/stuck.ts';
import { drained, label, type Write } from './invariants.ts';
import { useOf } from './storage.ts';
import type { World } from './world.ts';

/** After each write. `nodes` tell what truly runs, on those that are out of touch too. */
export const OF_STORAGE: Record<string, (write: Write & Pick<World, 'nodes'>) => Iterable<string>> = {
  *'a single-writer volume has one writer'({ nodes, history }) {
    const users = [...nodes.values()].flatMap(({ active }) => active).filter(useOf);
    // One that shared the volume and was given up for lost is not hunted down.
    const writers = users.filter((each) => useOf(each).isSole || history.get(each.ID).ClientStatus !== 'lost');
    for (const [volume, sharers] of groupBy(writers, (each) => useOf(each).volume)) {
      if (sharers.length > 1 && sharers.some((each) => useOf(each).isSole))
        yield `${sharers.map(label).join(' and ')} may write to ${volume}`;
    }
  },

  *'a plugin leaves a draining node after its mounts'(write) {
    for (const plugin of drained(write).filter((each) => groupOf(each).Tasks[0].CSIPluginConfig)) {
      if (isStuck(plugin) || write.state.nodes.get(plugin.NodeID).Status !== 'ready') continue;
      for (const { VolumeID, AllocID, Stage, Failure } of write.state.csiClaims.find({ node: plugin.NodeID })) {
        const isGivenUp = isStuck(write.history.get(AllocID)) || Failure?.Count >= 5;
        if (VolumeID !== 'folder' && Stage !== 'detaching' && !isGivenUp)
          yield `${label(plugin)} leaves while ${VolumeID} is ${Stage}`;
      }
    }
  },
};

/** Once faults have stopped and time has passed. */
export const OF_SETTLED_STORAGE: Record<string, (world: World) => Iterable<string>> = {
  *'what has ended has freed its claim'({ state, history, storage }) {
    const claims = state.csiClaims.find();
    for (const { VolumeID, AllocID, Stage } of claims)
      if (hasEnded(history.get(AllocID))) yield `${label(history.get(AllocID))} is still ${Stage} ${VolumeID}`;
    for (const attachment of storage.attached)
      if (!claims.some(({ VolumeID, NodeID }) => attachment === `${VolumeID} on ${NodeID}`))
        yield `${attachment} is attached without a claim`;
  },

  *'nothing waits for a volume for ever'({ history }) {
    for (const each of history.values())
      if (!hasEnded(each) && each.Waiting?.Volume) yield `${label(each)}: ${each.ClientDescription}`;
  },
};

/** Whether others have the group's volume, or its own allocations would have to share what they cannot. */
export function isKeptFromVolume({ history }: World, job, group) {
  const wanted = group.Volumes?.data;
  if (!wanted) return false;
  const isSole = wanted.AccessMode === 'single-node-writer';
  const runsBeside = group.Update?.Canary > 0 || job.Type.startsWith('sys');
  return [...history.values()].some((each) => {
    if (hasEnded(each) || groupOf(each).Volumes?.data.Source !== wanted.Source) return false;
    const isOwn = each.JobID === job.ID && each.TaskGroup === group.Name;
    return (isSole || useOf(each).isSole) && (!isOwn || runsBeside || (isSole && !wanted.PerAlloc && group.Count > 1));
  });
}
