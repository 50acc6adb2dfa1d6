import { sortBy } from '../../base/collections.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import {
  type Allocation,
  allocationIndex,
  groupOf,
  hasEnded,
  isLive,
  isUnknown,
  isWanted,
} from '../../model/allocations/allocation.ts';
import { lostAfter, timeOfBecoming } from '../../model/allocations/disconnect.ts';
import { stuckOf, waitOf } from '../../model/allocations/stuck.ts';
import { isPoststop, mustFinishFirst } from '../../model/allocations/task-roles.ts';
import { ALLOC_UNHEALTHY, type TaskState } from '../../model/allocations/task-state.ts';
import { type Delay, type DelayedAllocation, nameOf } from '../../model/scheduling/explanation.ts';
import type { JobView, Plan } from '../plan.ts';
import { isHalted } from '../reconcile/rollout.ts';
import { retryTime } from '../reschedule.ts';

/** Those of one group that should be at work or gone, and are neither. `plan` is what the scheduler would do now. */
export function delaysAmong(allocations: readonly Allocation[], view: JobView, plan: Plan): DelayedAllocation[] {
  const dealtWith = new Set(plan.changed.filter((each) => !isWanted(each)).map(({ ID }) => ID));
  const unended = allocations.filter((each) => !hasEnded(each));
  const predecessors = new Map(unended.filter((each) => !isWanted(each)).map((each) => [each.NextAllocation, each]));
  const statuses = new Map(view.nodes.map(({ ID, Status }) => [ID, Status]));

  const wantedNames = new Set(allocations.filter(isWanted).map(({ Name }) => Name));
  const isCutShort = ({ DesiredTransition, Job, Name }: Allocation): boolean =>
    Boolean(DesiredTransition?.MigrateDisablePlacement) && Job.Version === view.job?.Version && !wantedNames.has(Name);

  function delayOf(allocation: Allocation): Delay | undefined {
    const stuck = stuckOf(allocation);
    if (stuck) return { Kind: 'stuck', Reason: stuck.Reason };
    const poststop = runningPoststop(allocation);
    if (poststop) return { Kind: 'poststop', Task: poststop };
    if (isCutShort(allocation)) return { Kind: 'cut-short' };
    if (!isWanted(allocation) || dealtWith.has(allocation.ID)) return undefined;
    if (isUnknown(allocation)) return whileUnknown(allocation);
    if (!isLive(allocation)) return afterFailure(allocation, view);
    const NodeStatus = statuses.get(allocation.NodeID) ?? 'down';
    if (NodeStatus !== 'ready') return { Kind: 'node', NodeStatus };
    const Wait = waitOf(allocation);
    if (Wait) return { Kind: 'handover', Wait };
    const ofTasks = delayOfTasks(allocation);
    if (ofTasks || allocation.ClientStatus !== 'pending') return ofTasks;
    // Nomad does not record this wait.
    const AllocID = predecessors.get(allocation.ID)?.ID;
    if (AllocID) return { Kind: 'handover', Wait: { For: 'predecessor', AllocID, IsStuck: false } };
    return { Kind: 'node', NodeStatus };
  }

  return sortBy(allocations, allocationIndex).flatMap((each) => {
    const delay = delayOf(each);
    return delay ? { ...nameOf(each), ...delay } : [];
  });
}

function runningPoststop(allocation: Allocation): string | undefined {
  if (allocation.ClientStatus !== 'running') return undefined;
  const { Tasks } = groupOf(allocation);
  return Tasks.find((task) => isPoststop(task) && allocation.TaskStates?.[task.Name]?.State === 'running')?.Name;
}

function whileUnknown(allocation: Allocation): Delay | undefined {
  const since = timeOfBecoming(allocation, 'unknown');
  if (since === undefined || allocation.NextAllocation) return undefined;
  const isReplaced = groupOf(allocation).Disconnect?.Replace && !runsOnEveryNode(allocation.Job);
  const ReplacedAt = (isReplaced && retryTime(allocation)) || null;
  return { Kind: 'unknown', ReplacedAt, LostAt: since + lostAfter(allocation) };
}

function afterFailure(allocation: Allocation, { job, deployment }: JobView): Delay | undefined {
  if (allocation.ClientStatus !== 'failed' || allocation.NextAllocation || job?.Stop) return undefined;
  if (runsOnEveryNode(allocation.Job)) return { Kind: 'failed-on-its-node' };
  if (isHalted(deployment) && allocation.DeploymentID === deployment?.ID) return { Kind: 'deployment-halted' };
  const At = retryTime(allocation);
  if (At !== undefined) return { Kind: 'reschedule', At };
  const { Attempts = 0, Interval = 0 } = groupOf(allocation).ReschedulePolicy ?? {};
  return { Kind: 'attempts-used', Attempts, Interval };
}

/** Events that every task has on its way to starting, and that do not say what it waits for. */
const ROUTINE = ['Received', 'Task Setup'];

function delayOfTasks(allocation: Allocation): Delay | undefined {
  const tasks = groupOf(allocation).Tasks.filter((task) => !isPoststop(task));
  const stateOf = (name: string): TaskState | undefined => allocation.TaskStates?.[name];
  const pending = tasks.filter(({ Name }) => stateOf(Name)?.State === 'pending');
  const latest = pending.flatMap(({ Name: Task }) => {
    const event = stateOf(Task)?.Events?.findLast(({ Type }) => Type !== ALLOC_UNHEALTHY);
    return event ? { Task, event } : [];
  });
  const earlier = tasks.find((task) => mustFinishFirst(task) && stateOf(task.Name)?.State === 'running');
  const telling = latest.find(({ event }) => !ROUTINE.includes(event.Type));
  if (!telling && earlier && pending.length > 0) return { Kind: 'earlier-task', Task: earlier.Name };
  const { Task, event } = telling ?? latest[0] ?? {};
  if (Task === undefined || !event) return undefined;
  if (event.Type === 'Restarting') return { Kind: 'restart', Task, At: event.Time + event.StartDelay };
  return { Kind: 'task', Task, Since: event.Time, Message: event.DisplayMessage || event.Type };
}
