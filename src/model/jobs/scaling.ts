import type { Nanos } from '../../base/time.ts';
import type { JsonObject } from '../../jobspec/kinds.ts';
import type { Indexed, JobKey } from '../record.ts';

/** A change of a group's count, or an autoscaler's note of why it made none. */
export interface ScalingEvent {
  readonly Time: Nanos;
  readonly Count: number | null;
  readonly PreviousCount: number;
  readonly Message: string;
  readonly Error: boolean;
  readonly Meta: JsonObject | null;
  readonly EvalID: string | null;
  readonly CreateIndex: number;
}

/** The latest events of each group of a job, newest first. */
export interface ScalingLog extends JobKey, Indexed {
  readonly Groups: readonly { readonly Name: string; readonly Events: readonly ScalingEvent[] }[];
}

export interface GroupScale {
  readonly Desired: number;
  readonly Placed: number;
  readonly Running: number;
  readonly Healthy: number;
  readonly Unhealthy: number;
  readonly Events: readonly ScalingEvent[] | null;
}

export interface ScaleStatus extends JobKey {
  readonly JobCreateIndex: number;
  readonly JobModifyIndex: number;
  readonly JobStopped: boolean;
  readonly TaskGroups: Readonly<Record<string, GroupScale>>;
}
