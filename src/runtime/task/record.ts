import { join } from 'node:path';
import { fromTimestamp, type Nanos, toTimestamp } from '../../base/time.ts';
import { withoutIdentities } from '../../model/access/identity.ts';
import { eventAt, type TaskState, withEvent } from '../../model/allocations/task-state.ts';
import type { HealthNews, Run, TaskExit } from '../drivers/driver.ts';
import { fileNameOf } from '../folders.ts';
import type { LogLimits } from '../logs/log-files.ts';
import { type Happening, notRestarting, received, restarting, started } from './events.ts';
import { containerChanged } from './health-events.ts';
import type { RestartDecision, RestartWindow } from './restart-policy.ts';

export interface RestartOrder {
  readonly reason: string;
  /** Whether it counts as a failure, under the task's `restart` block. */
  readonly usesAttempt: boolean;
}

/** A start that was decided on, from before the driver is asked until nothing is left of it. */
export interface RunRecord {
  readonly driver: string;
  readonly logs: LogLimits;
  readonly bootId: string;
  /** The task's own, as it started, for an agent that no longer has its job. */
  readonly kill: { readonly signal: NodeJS.Signals; readonly timeout: Nanos };
  readonly hasStarted?: boolean;
  /** Set before it is told to stop, or when it is found to have gone down unseen: its end is not its own doing. */
  readonly isInterrupted?: boolean;
  /** Set when it is to be stopped and started again. */
  readonly restart?: RestartOrder;
  /** Set once it has ended. Null if it left no exit code. */
  readonly exit?: TaskExit | null;
}

/** All that a node knows of a task. It is saved before it is acted on, so any later agent can carry on from it. */
export interface TaskRecord {
  readonly taskName: string;
  readonly state: TaskState;
  readonly restartWindow: RestartWindow;
  /** When a restart's delay is over. */
  readonly notBefore: Nanos;
  readonly starts: number;
  readonly run: RunRecord | null;
}

export type RecordChange = (record: TaskRecord, now: Nanos) => TaskRecord;

export const UNSTARTED: TaskState = {
  State: 'pending',
  Failed: false,
  Restarts: 0,
  LastRestart: null,
  StartedAt: null,
  FinishedAt: null,
  Paused: '',
  Events: null,
};

/** The file is ahead of the server, unless a power failure took its end. Only a restart undoes a reported ending. */
export function recordToGoOnFrom(
  taskName: string,
  saved: TaskRecord | undefined,
  reported: TaskState | undefined,
  now: Nanos,
): TaskRecord {
  const blank = { taskName, restartWindow: { openedAt: now, attempts: 0 }, notBefore: 0, starts: 0, run: null };
  if (!reported) return saved ?? noting(received)({ ...blank, state: UNSTARTED }, now);
  if (saved && saved.state.Restarts > reported.Restarts) return saved;
  const state: TaskState = reported.State === 'running' ? { ...reported, State: 'pending' } : reported;
  if (!saved || reported.State === 'dead') return { ...blank, state };
  return saved.state.Restarts < reported.Restarts ? { ...saved, state } : saved;
}

/** It is never more than the whole delay, however far the clock has been set back. */
export const delayLeft = ({ notBefore, state }: TaskRecord, now: Nanos): Nanos =>
  notBefore - Math.max(now, fromTimestamp(state.LastRestart) ?? 0);

/** Where an allocation's things are, and who hears of them. */
export interface RunPlace extends Pick<Run, 'allocationId' | 'released' | 'announce' | 'mayPostpone'> {
  readonly recordsFolder: string;
  readonly logsFolder: string;
}

/** The record's latest start, as a driver knows it. */
export const runOf = (
  { taskName, starts }: TaskRecord,
  { logs }: RunRecord,
  { recordsFolder, logsFolder, ...place }: RunPlace,
): Run => ({
  ...place,
  taskName,
  number: starts,
  folder: join(recordsFolder, `${fileNameOf(taskName)}.${starts}`),
  logs: { ...logs, folder: logsFolder },
});

const withState = (record: TaskRecord, changes: Partial<TaskState>): TaskRecord => ({
  ...record,
  state: { ...record.state, ...changes },
});

export const noting =
  (happening: Happening): RecordChange =>
  (record, now) =>
    withState(record, {
      Events: withEvent(record.state.Events, eventAt(now, withoutIdentities(happening))),
    });

/** The status and its event are saved together, so a later agent neither repeats a change nor misses one. */
export const notingContainerHealth =
  (news: HealthNews): RecordChange =>
  (record, now) => {
    const before = record.state.ContainerHealth?.Status;
    // A container that is being stopped takes its probe down with it.
    if (before === news.Status || record.run?.isInterrupted) return record;
    const ContainerHealth = { ...withoutIdentities(news), Since: now };
    const event = containerChanged(before ?? 'starting', ContainerHealth);
    return withState(event ? noting(event)(record, now) : record, { ContainerHealth });
  };

export const beginningRun =
  (run: RunRecord): RecordChange =>
  (record) => ({ ...record, starts: record.starts + 1, run });

export const amendingRun =
  (changes: Partial<RunRecord>): RecordChange =>
  (record) => ({ ...record, run: record.run && { ...record.run, ...changes } });

/** A run that was postponed and is found again has not started anew. */
export const running: RecordChange = (record, now) => {
  if (record.run?.hasStarted) return withState(record, { State: 'running' });
  const noted = noting(started)(amendingRun({ hasStarted: true })(record, now), now);
  return withState(noted, { State: 'running', StartedAt: toTimestamp(now) });
};

export const waiting: RecordChange = (record) => withState(record, { State: 'pending' });

export const endingRun: RecordChange = ({ state: { ContainerHealth: _, ...state }, ...record }, now) =>
  waiting({ ...record, state, run: null }, now);

export const finishing: RecordChange = (record, now) =>
  withState(record, { State: 'dead', FinishedAt: toTimestamp(now) });

export const failing: RecordChange = (record) => withState(record, { Failed: true });

export const following =
  (decision: RestartDecision): RecordChange =>
  (record, now) => {
    if (decision.kind === 'finish') return finishing(record, now);
    if (decision.kind === 'fail') {
      return finishing(withState(noting(notRestarting(decision.reason))(record, now), { Failed: true }), now);
    }
    const { reason, delay, window } = decision;
    const delayed = {
      ...noting(restarting(reason, delay))(record, now),
      restartWindow: window,
      notBefore: now + delay,
    };
    return withState(delayed, { Restarts: record.state.Restarts + 1, LastRestart: toTimestamp(now) });
  };
