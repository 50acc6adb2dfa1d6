import { fromTimestamp } from '../../base/time.ts';
import { type AllocationStub, hasEnded } from '../allocations/allocation.ts';
import type { LogStream } from '../allocations/logs.ts';
import type { TaskState } from '../allocations/task-state.ts';

export type LoggedAllocation = Pick<
  AllocationStub,
  'ID' | 'Namespace' | 'JobID' | 'Name' | 'TaskGroup' | 'CreateIndex' | 'ClientStatus' | 'TaskStates'
>;

/** One task of one allocation. */
export interface LoggedTask {
  readonly allocation: LoggedAllocation;
  readonly task: string;
}

export interface LogLines extends LoggedTask {
  readonly kind: 'lines';
  readonly stream: LogStream;
  /** Whole lines, without their ends, and otherwise as the task wrote them. */
  readonly lines: readonly string[];
  /** If they were asked for: exactly what has arrived since the last event, though it may end no line. */
  readonly bytes?: Buffer | undefined;
}

export type LogNotice =
  /** The task has no log, or is restarting, or has ended and its last line has been given. */
  | ({ readonly kind: 'state' } & LoggedTask)
  | ({ readonly kind: 'unreadable'; readonly reason: string } & LoggedTask)
  /** Rotation deleted the next part of the stream before it was read. */
  | ({ readonly kind: 'gap'; readonly stream: LogStream } & LoggedTask)
  /** It had fallen far behind in one stream, and goes on with the last lines. */
  | ({ readonly kind: 'skipped' } & LoggedTask)
  /** So many tasks wait for their turn, since no more than `limit` streams are read at once. */
  | { readonly kind: 'crowded'; readonly waiting: number; readonly limit: number }
  | { readonly kind: 'disconnected'; readonly reason: string }
  | { readonly kind: 'reconnected' };

export type JobLogEvent =
  /** All the tasks that there are now. It comes before any line of theirs. */
  { readonly kind: 'tasks'; readonly tasks: readonly LoggedTask[] } | LogLines | LogNotice;

export const taskKeyOf = ({ allocation, task }: LoggedTask): string => `${allocation.ID}/${task}`;

export const stateOf = ({ allocation, task }: LoggedTask): TaskState | undefined => allocation.TaskStates?.[task];

export const hasLog = (logged: LoggedTask): boolean => Boolean(fromTimestamp(stateOf(logged)?.StartedAt));

export const hasFinished = (logged: LoggedTask): boolean =>
  hasEnded(logged.allocation) || stateOf(logged)?.State === 'dead';
