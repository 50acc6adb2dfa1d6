// The order in which a group's tasks start and stop, by their `lifecycle` blocks and `leader`.

import type { Job, Task } from '../jobspec/types.ts';
import type { TaskState } from '../model/task-state.ts';
import { type Happening, leaderDead, mainTasksDead, siblingFailed } from './task-events.ts';

type Role = Pick<Task, 'Name' | 'Lifecycle' | 'Leader'>;

export interface Member {
  readonly task: Role;
  readonly state: TaskState;
  /** Its present run has been told to end, so that it can start again. */
  readonly isRestarting: boolean;
}

const STAGES = ['prestart', 'main', 'poststart', 'poststop'];

const stageOf = ({ Lifecycle }: Role): number => STAGES.indexOf(Lifecycle?.Hook ?? 'main');

export const isPoststop = ({ Lifecycle }: Role): boolean => Lifecycle?.Hook === 'poststop';

const isSidecar = (task: Role): boolean => Boolean(task.Lifecycle?.Sidecar) && !isPoststop(task);

/** Whether an exit code of 0 finishes the task. For the others, any end is a failure. */
export const isMeantToEnd = (task: Role, { Type }: Job): boolean =>
  task.Lifecycle ? !isSidecar(task) : Type === 'batch' || Type === 'sysbatch';

const isDead = ({ state }: Member): boolean => state.State === 'dead';

/** Whether the next stage may count on it. */
function hasDoneItsPart({ task, state, isRestarting }: Member): boolean {
  const mustFinish = task.Lifecycle?.Hook === 'prestart' && !isSidecar(task);
  return state.State === 'dead' ? !state.Failed : state.State === 'running' && !isRestarting && !mustFinish;
}

/** When all restart together, the later stages are gone before the first begins again. */
export function mayStart({ task }: Member, crew: readonly Member[]): boolean {
  const stage = stageOf(task);
  if (isPoststop(task)) return crew.every((other) => isPoststop(other.task) || isDead(other));
  return crew.every((other) => {
    if (stageOf(other.task) === stage - 1) return hasDoneItsPart(other);
    return stageOf(other.task) <= stage || !other.isRestarting;
  });
}

/** The leader is stopped first and sidecars last, so that they serve the others to the end. */
export const turnToStop = (task: Role): number => (task.Leader ? 0 : isPoststop(task) ? 3 : isSidecar(task) ? 2 : 1);

/** Why the tasks that are left must stop. */
export interface Ending {
  readonly news: Happening;
  readonly isFor: (member: Member) => boolean;
}

export function endingOf(all: readonly Member[]): Ending | undefined {
  const crew = all.filter(({ task }) => !isPoststop(task));
  const failed = all.find(({ state }) => state.Failed);
  const isFor = (member: Member): boolean => crew.includes(member) && member !== failed && !isDead(member);
  if (failed) return { news: siblingFailed(failed.task.Name), isFor };
  if (crew.some((member) => member.task.Leader && isDead(member))) return { news: leaderDead, isFor };
  if (crew.every((member) => isSidecar(member.task) || isDead(member))) return { news: mainTasksDead, isFor };
  return undefined;
}
