// Once faults stop, every feasible job reaches its count.

import { sumBy } from '../../src/base/collections.ts';
import { capacityHeldBy, portsHeldBy } from '../../src/model/allocations/allocated-resources.ts';
import { hasEnded, isWanted } from '../../src/model/allocations/allocation.ts';
import { promoteDeployment, resumeDeployment } from '../../src/server/deployments/steering.ts';
import { cancelDrain } from '../../src/server/nodes/drains.ts';
import { isKeptFromVolume, OF_SETTLED_STORAGE } from './storage-invariants.ts';
import { NODES } from './workloads.ts';
import type { World } from './world.ts';

const INVARIANT = 'every feasible job reaches its count';

/** Jobs must recover by themselves, but for those that by their own policy have given up. These get a new version. */
export async function recover(world: World) {
  world.note('faults stop');
  world.isCalm = true;
  for (const id of Object.keys(NODES)) {
    if (!world.rig.nodes.has(id)) await world.rig.startNode(id);
    world.nodes.get(id).checkAgain();
    await cancelDrain(world.server, id, { markEligible: true });
  }
  world.storage?.ailing.clear();
  await world.storage?.report();
  await letRolloutsEnd(world);
  for (const { ID } of world.state.jobs.find()) {
    const hasGivenUp = !world.rig.job(ID).Stop && (hasFailedRollout(world, ID) || hasSpentAttempts(world, ID));
    if (!hasGivenUp) continue;
    world.note(`submit ${ID}, mended`);
    world.submit(ID, { release: 'mended' });
    await letRolloutsEnd(world);
  }
  await world.checkAtRest();
  if (world.storage) world.check(OF_SETTLED_STORAGE, world);
  world.check({ [INVARIANT]: shortfalls }, world);
}

/** Gives the answers that rollouts wait for from a person. */
async function letRolloutsEnd(world: World) {
  for (let round = 0; round < 3; round++) {
    await world.rig.wait('5m');
    for (const { ID, Status, StatusDescription } of world.state.deployments.find({ active: true })) {
      if (Status === 'paused') world.request(resumeDeployment(world.server, ID));
      else if (StatusDescription.includes('manual')) promoteDeployment(world.server, ID).catch(() => {});
    }
  }
}

function hasFailedRollout({ rig }: World, id: string) {
  const deployment = rig.deployment(id);
  return deployment?.Status === 'failed' && deployment.JobSpecModifyIndex === rig.job(id).JobModifyIndex;
}

const hasSpentAttempts = ({ rig }: World, id: string) =>
  rig
    .allocations(id)
    .some(
      (each) => isWanted(each) && each.ClientStatus === 'failed' && !each.Job.TaskGroups[0].ReschedulePolicy?.Unlimited,
    );

function* shortfalls(world: World) {
  const running = [...world.running().values()];
  for (const each of running) {
    const job = world.rig.job(each.JobID);
    if (!job || job.Stop || !isWanted(each)) yield `${each.Name} still runs`;
  }
  for (const job of world.state.jobs.find().filter(({ Stop }) => !Stop)) {
    // A rollout that found no room has failed, and given up the room that it had.
    const hasMetNoRoom = world.rig
      .evaluations(job.ID)
      .some((each) => each.FailedTGAllocs && each.DeploymentID === world.rig.deployment(job.ID)?.ID);
    if (hasFailedRollout(world, job.ID) && hasMetNoRoom) continue;
    const outlooks = job.TaskGroups.map((group) => outlookOf(world, job, group));
    // Groups are promoted together, so one that has no room holds up the others.
    if (outlooks.some(({ isFeasible }) => !isFeasible)) continue;
    for (const { group, has, wants } of outlooks)
      if (has !== wants) yield `${job.ID}.${group.Name} has ${has} of ${wants}, of version ${job.Version}`;
  }
}

function outlookOf(world: World, job, group) {
  const isOwn = (each) =>
    each.JobID === job.ID && each.Job.JobModifyIndex === job.JobModifyIndex && each.TaskGroup === group.Name;
  const isDone = (each) =>
    (isWanted(each) && each.ClientStatus === 'complete') || each.DesiredTransition?.MigrateDisablePlacement;
  const working = job.Type.endsWith('batch')
    ? [...world.history.values()].filter((each) => isOwn(each) && isDone(each))
    : [...world.running().values()].filter(isOwn);
  const rack = group.Constraints?.find(({ LTarget }) => LTarget === '${meta.rack}')?.RTarget;
  const suitable = Object.keys(NODES).filter((id) => !rack || NODES[id].Meta.rack === rack);
  const isEverywhere = job.Type.startsWith('sys');
  // Batch work may have been done twice, on both sides of a disconnection.
  const has = job.Type === 'batch' ? new Set(working.map(({ Name }) => Name)).size : working.length;
  const wants = group.Count * (isEverywhere ? suitable.length : 1);
  const hasRoom = (id) => hasRoomOn(world, id, job, group);
  const lacking = suitable.filter((id) => !working.some(({ NodeID }) => NodeID === id));
  const hasPlace = isEverywhere ? lacking.every(hasRoom) : suitable.some(hasRoom);
  const isFeasible = has >= wants || (hasPlace && !isKeptFromVolume(world, job, group));
  return { group, has, wants, isFeasible };
}

/** Whether one more of the group would fit beside all that is there. */
function hasRoomOn({ history }: World, nodeId: string, job, group) {
  const {
    memoryMb,
    cores,
    address = '127.0.0.1',
    dynamicPorts: [lowest, highest],
  } = NODES[nodeId];
  const unended = [...history.values()].filter((each) => !hasEnded(each));
  const here = unended.filter(({ NodeID }) => NodeID === nodeId);
  const ports = unended
    .flatMap((each) => portsHeldBy(each.AllocatedResources))
    .filter(({ HostIP }) => HostIP === address);
  const [{ ReservedPorts, DynamicPorts } = {}] = group.Networks ?? [];
  const freeCores =
    cores.length - sumBy(here, (each) => each.AllocatedResources.Tasks.main.Cpu.ReservedCores?.length ?? 0);
  const keepsApart = group.Constraints?.some(({ Operand }) => Operand === 'distinct_hosts');
  return (
    sumBy(here, (each) => capacityHeldBy(each.AllocatedResources).memoryMb) + group.Tasks[0].Resources.MemoryMB <=
      memoryMb &&
    freeCores >= group.Tasks[0].Resources.Cores &&
    !ReservedPorts?.some(({ Value }) => ports.some((port) => port.Value === Value)) &&
    !(DynamicPorts?.length > 0 && ports.length > highest - lowest) &&
    !(keepsApart && here.some((each) => each.JobID === job.ID && each.TaskGroup === group.Name))
  );
}
