import { runsToCompletion } from '../../jobspec/job-types.ts';
// The order in which a group's tasks start and stop, by their `lifecycle` blocks and `leader`.

import type { Job, Task } from '../../jobspec/types.ts';
import { isPoststop, mustFinishFirst } from '../../model/allocations/task-roles.ts';
import type { TaskState } from '../../model/allocations/task-state.ts';
import { type Happening, leaderDead, mainTasksDead, siblingFailed } from '../task/events.ts';

export type Role = Pick<Task, 'Name' | 'Lifecycle' | 'Leader'>;

export interface Member {
  readonly role: Role;
  readonly state: TaskState;
  /** Its present run has been told to end, so that it can start again. */
  readonly isRestarting: boolean;
}

const STAGES = ['prestart', 'main', 'poststart', 'poststop'];

const stageOf = ({ Lifecycle }: Role): number => STAGES.indexOf(Lifecycle?.Hook ?? 'main');

const isSidecar = (role: Role): boolean => Boolean(role.Lifecycle?.Sidecar) && !isPoststop(role);

/** Whether an exit code of 0 finishes the task. For the others, any end is a failure. */
export const isMeantToEnd = (role: Role, job: Job): boolean =>
  role.Lifecycle ? !isSidecar(role) : runsToCompletion(job);

const isDead = ({ state }: Member): boolean => state.State === 'dead';

/** Whether the next stage may count on it. */
function hasDoneItsPart({ role, state, isRestarting }: Member): boolean {
  return state.State === 'dead' ? !state.Failed : state.State === 'running' && !isRestarting && !mustFinishFirst(role);
}

/** When all restart together, the later stages are gone before the first begins again. */
export function mayStart({ role }: Member, crew: readonly Member[]): boolean {
  const stage = stageOf(role);
  if (isPoststop(role)) return crew.every((other) => isPoststop(other.role) || isDead(other));
  return crew.every((other) => {
    if (stageOf(other.role) === stage - 1) return hasDoneItsPart(other);
    return stageOf(other.role) <= stage || !other.isRestarting;
  });
}

/** The leader is stopped first and sidecars last, so that they serve the others to the end. */
export const turnToStop = (role: Role): number => (role.Leader ? 0 : isPoststop(role) ? 3 : isSidecar(role) ? 2 : 1);

/** Why the tasks that are left must stop. */
export interface Ending {
  readonly news: Happening;
  readonly isFor: (member: Member) => boolean;
}

export function endingOf(all: readonly Member[]): Ending | undefined {
  const crew = all.filter(({ role }) => !isPoststop(role));
  const failed = all.find(({ state }) => state.Failed);
  const isFor = (member: Member): boolean => crew.includes(member) && member !== failed && !isDead(member);
  if (failed) return { news: siblingFailed(failed.role.Name), isFor };
  if (crew.some((member) => member.role.Leader && isDead(member))) return { news: leaderDead, isFor };
  if (crew.every((member) => isSidecar(member.role) || isDead(member))) return { news: mainTasksDead, isFor };
  return undefined;
}
