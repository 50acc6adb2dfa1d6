import { sortBy } from '../../base/collections.ts';
import type { Nanos, Timestamp } from '../../base/time.ts';
import { type Indexed, type JobKey, jobKey } from '../record.ts';

export type DeploymentStatus =
  'initializing' | 'pending' | 'running' | 'paused' | 'blocked' | 'unblocking' | 'successful' | 'failed' | 'cancelled';

export interface DeploymentGroup {
  readonly DesiredTotal: number;
  readonly DesiredCanaries: number;
  readonly PlacedAllocs: number;
  readonly PlacedCanaries: readonly string[] | null;
  readonly HealthyAllocs: number;
  readonly UnhealthyAllocs: number;
  readonly AutoPromote: boolean;
  readonly AutoRevert: boolean;
  readonly Promoted: boolean;
  readonly ProgressDeadline: Nanos;
  readonly RequireProgressBy: Timestamp | null;
}

/** The rollout of one version of a job. */
export interface Deployment extends Indexed, JobKey {
  readonly ID: string;
  readonly JobVersion: number;
  readonly JobCreateIndex: number;
  readonly JobModifyIndex: number;
  readonly JobSpecModifyIndex: number;
  readonly Status: DeploymentStatus;
  readonly StatusDescription: string;
  readonly TaskGroups: Readonly<Record<string, DeploymentGroup>>;
  readonly EvalPriority: number;
  readonly IsMultiregion: boolean;
  readonly CreateTime: Nanos;
  readonly ModifyTime: Nanos;
}

export const isActive = ({ Status }: Pick<Deployment, 'Status'>): boolean =>
  Status !== 'successful' && Status !== 'failed' && Status !== 'cancelled';

interface Candidate extends JobKey {
  readonly DeploymentID?: string | undefined;
  readonly JobVersion?: number | undefined;
  readonly TaskGroup: string;
  readonly CreateIndex: number;
}

/** A list does not name an allocation's deployment. It is the one that its version had when it was placed. */
export const isPartOf = (deployment: Deployment, allocation: Candidate): boolean =>
  allocation.DeploymentID
    ? allocation.DeploymentID === deployment.ID
    : jobKey(allocation) === jobKey(deployment) &&
      allocation.JobVersion === deployment.JobVersion &&
      Object.hasOwn(deployment.TaskGroups ?? {}, allocation.TaskGroup) &&
      (isActive(deployment) || allocation.CreateIndex <= deployment.ModifyIndex);

/** By `jobKey`. */
export const latestOfEachJob = (deployments: readonly Deployment[]): Map<string, Deployment> =>
  new Map(sortBy(deployments, ({ CreateIndex }) => CreateIndex).map((each) => [jobKey(each), each]));

/** The answer to steering a deployment. `EvalID` is empty if there was nothing to schedule. */
export interface DeploymentWriteResult {
  readonly EvalID: string;
  readonly EvalCreateIndex: number;
  readonly DeploymentModifyIndex: number;
  /** The version that the job went back to. */
  readonly RevertedJobVersion: number | null;
  readonly Index: number;
}
