import { sortBy } from '../../base/collections.ts';
import { hasEnded } from '../../model/allocations/allocation.ts';
import { isRestarting, type TaskState } from '../../model/allocations/task-state.ts';
import type { WatchedAllocation } from '../model/model.ts';
import type { Condition } from './columns.ts';

export interface TaskRow {
  readonly allocation: WatchedAllocation;
  readonly name: string;
  readonly phase: string;
  /** Undefined until the node has told of it. */
  readonly state: TaskState | undefined;
  readonly condition: Condition;
}

/** The main tasks first, since the cursor starts at the top. */
const PHASES = ['main', 'prestart', 'poststart', 'poststop'];

export function taskRows(allocation: WatchedAllocation | undefined): TaskRow[] {
  if (!allocation) return [];
  const { AllocatedResources: resources, TaskStates: states } = allocation;
  const rows = Object.keys({ ...resources?.Tasks, ...states }).map((name) => {
    const [lifecycle, state] = [resources?.TaskLifecycles?.[name], states?.[name]];
    const phase = lifecycle?.Sidecar ? 'sidecar' : (lifecycle?.Hook ?? 'main');
    const rank = `${state?.Failed ? 0 : 1} ${PHASES.indexOf(lifecycle?.Hook ?? 'main')} ${name}`;
    return { allocation, name, phase, state, condition: conditionOf(allocation, state), rank };
  });
  return sortBy(rows, ({ rank }) => rank);
}

function conditionOf(allocation: WatchedAllocation, state: TaskState | undefined): Condition {
  if (state?.Failed) return { word: 'failed', tone: 'bad' };
  if (state?.State === 'dead') return { word: 'dead', tone: 'over' };
  // A node that went silent left its last report behind.
  if (hasEnded(allocation) || allocation.ClientStatus === 'unknown') return { word: 'unknown', tone: 'over' };
  if (state && isRestarting(state)) return { word: 'restarting', tone: 'bad' };
  return state?.State === 'running' ? { word: 'running', tone: 'good' } : { word: 'pending', tone: 'busy' };
}
