import type { Nanos, Timestamp } from '../../base/time.ts';
import type { StringMap } from '../record.ts';

export interface TaskEvent {
  readonly Type: string;
  readonly Time: Nanos;
  readonly DisplayMessage: string;
  readonly Details: StringMap | null;
  readonly FailsTask: boolean;
  readonly DiskLimit: number;
  readonly DownloadError: string;
  readonly DriverError: string;
  readonly DriverMessage: string;
  readonly ExitCode: number;
  readonly FailedSibling: string;
  readonly GenericSource: string;
  readonly KillError: string;
  readonly KillReason: string;
  readonly KillTimeout: Nanos;
  readonly Message: string;
  readonly RestartReason: string;
  readonly SetupError: string;
  readonly Signal: number;
  readonly StartDelay: Nanos;
  readonly TaskSignal: string;
  readonly TaskSignalReason: string;
  readonly ValidationError: string;
  readonly VaultError: string;
}

/** An event before it is given its time. */
export type Happening = Pick<TaskEvent, 'Type' | 'DisplayMessage'> & Partial<Omit<TaskEvent, 'Time'>>;

export const eventAt = (Time: Nanos, happening: Happening): TaskEvent => ({
  Details: {},
  FailsTask: false,
  DiskLimit: 0,
  DownloadError: '',
  DriverError: '',
  DriverMessage: '',
  ExitCode: 0,
  FailedSibling: '',
  GenericSource: '',
  KillError: '',
  KillReason: '',
  KillTimeout: 0,
  Message: '',
  RestartReason: '',
  SetupError: '',
  Signal: 0,
  StartDelay: 0,
  TaskSignal: '',
  TaskSignalReason: '',
  ValidationError: '',
  VaultError: '',
  ...happening,
  Time,
});

/** As in Nomad, only the latest are kept. */
export const MAX_EVENTS = 10;

/** The one event that the server adds, since it is the judge of health. */
export const ALLOC_UNHEALTHY = 'Alloc Unhealthy';

export const HEALTH_CHANGED = 'Health Changed';

/** So that a check which flaps leaves the rest of the task's story. */
const MAX_HEALTH_EVENTS = 4;

export function withEvent(events: readonly TaskEvent[] | null, event: TaskEvent): TaskEvent[] {
  const all = [...(events ?? []), event];
  const surplus = all.filter(({ Type }) => Type === HEALTH_CHANGED).slice(0, -MAX_HEALTH_EVENTS);
  return all.filter((each) => !surplus.includes(each)).slice(-MAX_EVENTS);
}

/** What the engine makes of the image's HEALTHCHECK. */
export interface ContainerHealth {
  readonly Status: 'starting' | 'healthy' | 'unhealthy';
  readonly Since: Nanos;
  /** Of the latest probe when this status was noticed. */
  readonly Output: string;
}

export interface TaskState {
  readonly State: 'pending' | 'running' | 'dead';
  readonly Failed: boolean;
  readonly Restarts: number;
  readonly LastRestart: Timestamp | null;
  readonly StartedAt: Timestamp | null;
  readonly FinishedAt: Timestamp | null;
  readonly Paused: string;
  /** Oldest first. */
  readonly Events: readonly TaskEvent[] | null;
  /** Not Nomad's. Only while a container that has a HEALTHCHECK runs. */
  readonly ContainerHealth?: ContainerHealth;
}

export type TaskStates = Readonly<Record<string, TaskState>>;

export const isRestarting = ({ State, Restarts }: TaskState): boolean => State === 'pending' && Restarts > 0;
