// What must always hold. Each invariant yields the faults that it finds, and works them out in its own way rather than
// by asking the code that it checks.

import { groupBy, sumBy } from '../../src/base/collections.ts';
import { fromTimestamp, type Nanos } from '../../src/base/time.ts';
import { capacityHeldBy, portsHeldBy } from '../../src/model/allocations/allocated-resources.ts';
import { type Allocation, groupOf, hasEnded, isLive, isWanted } from '../../src/model/allocations/allocation.ts';
import { isStuck } from '../../src/model/allocations/stuck.ts';
import { capacityOf } from '../../src/model/nodes/node.ts';
import { jobKey, keyOfJob, shortId } from '../../src/model/record.ts';
import { checksOf } from '../../src/model/services/check.ts';
import { runsPlugin } from '../../src/model/volumes/csi-plugin.ts';
import { hasVerdict, isCanary, isHealthy } from '../../src/scheduler/health.ts';
import { schedule } from '../../src/scheduler/schedule.ts';
import { jobView } from '../../src/server/scheduling/job-view.ts';
import type { Changes } from '../../src/state/changes.ts';
import type { State } from '../../src/state/tables.ts';
import { OUTAGE } from './watched-store.ts';
import type { World } from './world.ts';

/** One write, and the state just after it. */
export interface Write {
  readonly state: State;
  readonly changes: Changes;
  /** The allocations that it made or changed. */
  readonly moves: readonly { readonly before: Allocation | undefined; readonly after: Allocation }[];
  /** Every allocation that there has been, the collected included. */
  readonly history: ReadonlyMap<string, Allocation>;
  readonly now: Nanos;
  readonly previousIndex: number;
}

export const label = ({ Name, NodeID, ID }: Allocation) => `${Name} ${shortId(ID)} on ${NodeID}`;

export const AFTER_EACH_WRITE: Record<string, (write: Write) => Iterable<string>> = {
  *'no node is overcommitted'(write) {
    for (const claimants of claims(write)) {
      for (const [id, allocations] of groupBy(claimants, ({ NodeID }) => NodeID)) {
        const node = write.state.nodes.get(id);
        for (const [resource, offered] of Object.entries(node ? capacityOf(node) : {})) {
          const held = sumBy(allocations, (each) => capacityHeldBy(each.AllocatedResources)[resource]);
          if (held > offered) yield `${allocations.map(label)} hold ${held} of ${offered} ${resource}`;
        }
      }
    }
  },

  *'no core is given twice'(write) {
    const cores = ({ NodeID, AllocatedResources }) =>
      (AllocatedResources.Tasks.main.Cpu.ReservedCores ?? []).map((core) => `core ${core} of ${NodeID}`);
    for (const claimants of claims(write)) yield* clashes(claimants, cores);
  },

  *'only less important work is preempted'({ state, moves, history }) {
    const priorityOf = (each) => Math.min(each.Job.Priority, state.jobs.get(jobKey(each))?.Priority ?? Infinity);
    for (const { before, after } of moves) {
      const usurper = !before?.PreemptedByAllocation && history.get(after.PreemptedByAllocation);
      if (usurper && usurper.Job.Priority < priorityOf(after) + 10) yield `${label(usurper)} evicts ${label(after)}`;
    }
  },

  *'no port is given twice'(write) {
    const addresses = (each) => portsHeldBy(each.AllocatedResources).map(({ HostIP, Value }) => `${HostIP}:${Value}`);
    for (const claimants of claims(write)) yield* clashes(claimants, addresses);
  },

  *'live names are unique'(write) {
    // From its promotion until the evaluation that comes with that, a canary is still beside the one it replaces.
    const isTakingOver = ({ ID, DeploymentID, TaskGroup, ...job }: Allocation) =>
      write.state.deployments.get(DeploymentID ?? '')?.TaskGroups[TaskGroup].PlacedCanaries?.includes(ID) &&
      write.state.evaluations.has({ job: jobKey(job), status: 'pending', due_ms: 0 });
    const isOnTrial = (allocation: Allocation) => isCanary(allocation) || isTakingOver(allocation);
    const slotOf = ({ Name, NodeID, Job }: Allocation) => (Job.Type.startsWith('sys') ? `${Name} on ${NodeID}` : Name);
    for (const namesakes of groupBy(unended(write).filter(isLive), slotOf).values()) {
      if (namesakes.length === 1) continue;
      // The holder can be of the canary's version: canaries are also made when only a constraint has changed.
      const [holder, canary] = namesakes.toSorted(
        (a, b) => a.Job.Version - b.Job.Version || Number(isOnTrial(a)) - Number(isOnTrial(b)),
      );
      const isPair = isOnTrial(canary) && !(isOnTrial(holder) && holder.Job.Version === canary.Job.Version);
      if (namesakes.length > 2 || !isPair) yield `${namesakes.map(label).join(' and ')} are live together`;
    }
  },

  *'update.max_parallel holds'(write) {
    for (const { before, after } of write.moves) {
      const successor = write.history.get(after.NextAllocation);
      if (!before || !isLive(before) || !successor || !/being updated/.test(after.DesiredDescription)) continue;
      const limit = groupOf(successor).Update?.MaxParallel;
      if (!limit || isCanary(successor) || after.ClientStatus === 'unknown') continue;
      // Growth is never limited, and comes with the replacement if a claim has kept it out.
      const displaces = ({ ID }) =>
        write.moves.some(
          ({ before, after }) =>
            after.NextAllocation === ID && before && isLive(before) && /being updated/.test(after.DesiredDescription),
        );
      const isGrowth = (each) => groupOf(after).Volumes && each.CreateIndex === write.changes.index && !displaces(each);
      const onTrial = peersOf(successor, write).filter(
        (each) =>
          !isGrowth(each) &&
          each.Job.Version === successor.Job.Version &&
          each.DeploymentID === successor.DeploymentID &&
          !isHealthy(each),
      );
      if (onTrial.length > limit) yield `${label(after)} is replaced while ${onTrial.map(label)} are not yet healthy`;
      const rollout = write.state.deployments.get(successor.DeploymentID ?? '')?.TaskGroups[after.TaskGroup];
      if (rollout?.DesiredCanaries > 0 && !rollout.Promoted) yield `${label(after)} is replaced before a promotion`;
    }
  },

  *'a failing check is never taken for health'({ moves }) {
    for (const { before, after } of moves) {
      const isFailing = after.Checks && checksOf(after).some(({ id }) => after.Checks[id]?.Status === 'failure');
      if (before && !isHealthy(before) && isHealthy(after) && isFailing) yield `${label(after)} is called healthy`;
    }
  },

  *'migrate.max_parallel holds'(write) {
    for (const leaving of drained(write)) {
      const { Drain, DrainStrategy } = write.state.nodes.get(leaving.NodeID);
      if (leaving.Job.Type !== 'service' || !Drain || isPastDeadline(DrainStrategy, write.now)) continue;
      const { Count, Migrate } = groupOf({ ...leaving, Job: write.state.jobs.get(jobKey(leaving)) });
      // One that does not come up holds a drain only until its deadline.
      const counts = (each) =>
        each.ClientStatus === 'running' || hasVerdict(each) || write.now >= each.CreateTime + Migrate.HealthyDeadline;
      const staying = peersOf(leaving, write).filter((each) => !each.DesiredTransition?.Migrate && counts(each));
      if (Count - staying.length > Migrate.MaxParallel)
        yield `${label(leaving)} leaves, and ${staying.length} of ${Count} stay`;
    }
  },

  *'system jobs leave a draining node last'(write) {
    for (const leaving of drained(write).filter(({ Job }) => Job.Type === 'system')) {
      const node = write.changes.in(write.state.nodes).find(({ before }) => before?.ID === leaving.NodeID)?.before;
      if (isPastDeadline((node ?? write.state.nodes.get(leaving.NodeID)).DrainStrategy, write.now)) continue;
      for (const other of unended(write).filter(({ NodeID }) => NodeID === leaving.NodeID))
        if (other.Job.Type !== 'system' && !isStuck(other)) yield `${label(leaving)} leaves before ${label(other)}`;
    }
  },

  *'rescheduling keeps to its policy'({ moves, history, now }) {
    for (const { before, after } of moves) {
      const failed = !before && retried(after, history);
      if (!failed || after.Job.Type.startsWith('sys')) continue;
      const { Delay, Unlimited, Attempts, Interval } = groupOf(failed).ReschedulePolicy;
      const failedAt = fromTimestamp(failed.TaskStates.main.FinishedAt);
      if (now < failedAt + Delay) yield `${label(failed)} is replaced before its delay is over`;
      let attempts = 0;
      for (let each = after; retried(each, history) && each.CreateTime > failedAt - Interval; attempts++)
        each = retried(each, history);
      if (!Unlimited && attempts > Attempts) yield `${label(after)} is attempt ${attempts} of ${Attempts}`;
    }
  },

  *'finished batch work is not run again'({ moves, history }) {
    for (const { before, after } of moves) {
      if (before || !after.Job.Type.endsWith('batch')) continue;
      for (const done of history.values()) {
        const isSameWork =
          done.Name === after.Name &&
          done.Job.JobModifyIndex === after.Job.JobModifyIndex &&
          (after.Job.Type === 'batch' || done.NodeID === after.NodeID);
        if (isSameWork && isWanted(done) && done.ClientStatus === 'complete') yield `${label(done)} is run again`;
      }
    }
  },

  *'an ending is final'({ moves }) {
    for (const { before, after } of moves)
      if (before && hasEnded(before) && after.ClientStatus !== before.ClientStatus)
        yield `${label(after)} was ${before.ClientStatus}, and is ${after.ClientStatus}`;
  },

  *'indexes only grow'({ state, changes, moves, previousIndex }) {
    if (changes.index <= previousIndex) yield `write ${changes.index} follows write ${previousIndex}`;
    for (const table of Object.values(state)) {
      for (const { before, after } of changes.in(table)) {
        if (after && (after.ModifyIndex !== changes.index || after.CreateIndex !== (before ?? after).CreateIndex))
          yield `write ${changes.index} leaves ${after.CreateIndex} and ${after.ModifyIndex} in ${table.name}`;
      }
    }
    for (const { before, after } of moves) {
      if (after.AllocModifyIndex < before?.AllocModifyIndex) yield `${label(after)} goes back to an earlier wish`;
      if (after.DesiredStatus !== before?.DesiredStatus && after.AllocModifyIndex !== changes.index)
        yield `the node of ${label(after)} is not told to ${after.DesiredStatus} it`;
    }
  },

  *'summaries equal a recount'({ state, moves, history }) {
    const COLUMNS = {
      Starting: 'pending',
      Running: 'running',
      Failed: 'failed',
      Complete: 'complete',
      Lost: 'lost',
      Unknown: 'unknown',
    };
    for (const key of new Set(moves.map(({ after }) => jobKey(after)))) {
      const job = state.jobs.get(key);
      const own = [...history.values()].filter(({ Job }) => Job.CreateIndex === job?.CreateIndex);
      for (const [group, counts] of Object.entries(state.summaries.get(key)?.Summary ?? {})) {
        for (const [column, status] of Object.entries(COLUMNS)) {
          const { length } = own.filter((each) => each.TaskGroup === group && each.ClientStatus === status);
          if (counts[column] !== length) yield `${key}.${group} has ${length} ${status}, not ${counts[column]}`;
        }
      }
    }
  },

  *'a service has an allocation that has not ended'({ state, changes, moves, history }) {
    if (!changes.touches(state.services) && !moves.some(({ after }) => hasEnded(after))) return;
    for (const { AllocID } of state.services.find())
      if (hasEnded(history.get(AllocID))) yield `${label(history.get(AllocID))} is still registered`;
  },
};

/** These hold whenever nothing more happens without time passing. */
export const AT_REST: Record<string, (world: World) => Iterable<string>> = {
  'nothing is logged as trouble': ({ rig }) => rig.logged.filter((line) => !line.includes(OUTAGE)),

  *'the scheduler is asked whenever it has something to do'({ state, clock }) {
    for (const job of state.jobs.find()) {
      const occasion = { evaluationId: 'extra', now: clock.now(), seed: 'extra' };
      const { created, changed } = schedule(jobView(state, keyOfJob(job)), occasion);
      // An eviction may wait until what is leaving that node has gone, which brings an evaluation.
      const mayWait = ({ NodeID, PreemptedAllocations }) =>
        PreemptedAllocations &&
        state.allocations.find({ node: NodeID, ended: false, wanted: false }).some((each) => !isStuck(each));
      for (const each of created) if (!mayWait(each)) yield `it would place ${label(each)}`;
      if (created.length === 0) for (const each of changed) yield `it would change ${label(each)}`;
    }
  },

  *'a drain ends when only system jobs remain'({ state, history }) {
    for (const { ID } of state.nodes.find({ draining: true })) {
      // A plugin may be waiting for a volume, here or on another draining node.
      const hasPlugin = [...history.values()].some((each) => each.NodeID === ID && isLive(each) && runsPlugin(each));
      if (hasPlugin && state.nodes.find({ draining: true }).some((node) => hasVolumes(state, history, node.ID)))
        continue;
      const left = [...history.values()].filter((each) => each.NodeID === ID && !hasEnded(each));
      if (left.every(({ Job }) => Job.Type === 'system')) yield `node ${ID} still drains`;
    }
  },
};

const hasVolumes = (state: State, history: Write['history'], node: string) =>
  state.csiClaims.has({ node }) ||
  [...history.values()].some((each) => each.NodeID === node && !hasEnded(each) && groupOf(each).Volumes);

const isPastDeadline = (strategy, now: Nanos) =>
  strategy?.Deadline < 0 || now >= fromTimestamp(strategy?.ForceDeadline);

/** None after a write that changed no allocation, since there is nothing new to find. */
const unended = ({ moves, history }: Write) =>
  moves.length > 0 ? [...history.values()].filter((each) => !hasEnded(each)) : [];

/** What has been promised must fit, and so must what may be running, whether or not it is on its way out. */
const claims = (write: Write) => [unended(write).filter(isWanted), unended(write).filter(({ Waiting }) => !Waiting)];

const peersOf = ({ Job, TaskGroup }: Allocation, write: Write) =>
  unended(write).filter((each) => isLive(each) && each.JobID === Job.ID && each.TaskGroup === TaskGroup);

/** Those that the write has told to leave a draining node. */
export const drained = ({ changes, moves }: Write) =>
  moves
    .filter(({ before, after }) => after.DesiredTransition?.Migrate && !before?.DesiredTransition?.Migrate)
    .flatMap(({ after }) => (changes.cause === 'NodeDrain' ? after : []));

/** The failed allocation that this one is a further attempt at, unless a person or a new version asked for it. */
function retried(allocation: Allocation, history: Write['history']) {
  const previous = history.get(allocation.PreviousAllocation);
  const isAsked = previous?.DesiredTransition?.Migrate || previous?.DesiredTransition?.ForceReschedule;
  const isRetry = previous?.ClientStatus === 'failed' && previous.DesiredDescription?.includes('rescheduled');
  return isRetry && !isAsked ? previous : undefined;
}

function* clashes(allocations: readonly Allocation[], keysOf: (allocation: Allocation) => string[]) {
  const holders = new Map<string, Allocation>();
  for (const allocation of allocations) {
    for (const key of keysOf(allocation)) {
      if (holders.has(key)) yield `${label(holders.get(key))} and ${label(allocation)} share ${key}`;
      holders.set(key, allocation);
    }
  }
}
