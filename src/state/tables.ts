import { createHash } from 'node:crypto';
import type Database from 'better-sqlite3';
import { fromTimestamp, MILLISECOND, type Nanos } from '../base/time.ts';
import type { Job } from '../jobspec/types.ts';
import { type AclPolicy, type AclRole, type AclToken, expiryOf } from '../model/access/acl.ts';
import type { Namespace } from '../model/access/namespace.ts';
import { type VariableMetadata, variableKey } from '../model/access/variable.ts';
import type { VariableLock } from '../model/access/variable-lock.ts';
import { type AllocationRecord, hasEnded, isWanted } from '../model/allocations/allocation.ts';
import { waitOf } from '../model/allocations/stuck.ts';
import { type Deployment, isActive } from '../model/jobs/deployment.ts';
import type { JobSubmission } from '../model/jobs/job-requests.ts';
import type { JobSummary } from '../model/jobs/job-summary.ts';
import type { Launch } from '../model/jobs/launch.ts';
import type { ScalingLog } from '../model/jobs/scaling.ts';
import { scalingPoliciesOf } from '../model/jobs/scaling-policy.ts';
import type { LocalNode } from '../model/nodes/local-node.ts';
import type { Node } from '../model/nodes/node.ts';
import type { NodePool } from '../model/nodes/node-pool.ts';
import { type Indexed, type JobKey, jobKey, keyOfJob } from '../model/record.ts';
import { type Evaluation, isOpen } from '../model/scheduling/evaluation.ts';
import type { ServiceRegistration } from '../model/services/service.ts';
import { type CsiClaim, claimedVolumeKey, claimKey } from '../model/volumes/csi-claim.ts';
import { type CsiVolume, csiVolumeKey } from '../model/volumes/csi-volume.ts';
import type { HostVolume, VolumeClaim } from '../model/volumes/host-volume.ts';
import type { Sealed } from './sealing.ts';
import { type Journal, type ReadableTable, Table, type TableSpec } from './table.ts';

/**
 * Names one version of one job for good: version numbers start again after a purge, but indexes never do.
 * The index alone is not enough, since one write can make versions of several jobs.
 */
interface VersionReference extends JobKey {
  readonly JobModifyIndex: number;
}

export interface StoredAllocation extends AllocationRecord, VersionReference {}
export interface StoredSubmission extends JobSubmission, VersionReference, Indexed {}

export interface StoredVariable extends VariableMetadata {
  /** Its items. */
  readonly Sealed: Sealed;
  /** It may have lapsed. */
  readonly Lock?: VariableLock | undefined;
}

export interface StoredCsiVolume extends CsiVolume {
  /** Its secrets and mount flags, if it has any. */
  readonly Sealed: Sealed | null;
}

export interface Setting extends Indexed {
  readonly Name: string;
  readonly Value: unknown;
}

/** Padded, so that keys sort as the indexes do. */
export const versionKey = (version: VersionReference): string =>
  `${String(version.JobModifyIndex).padStart(16, '0')}/${jobKey(version)}`;

export const referenceTo = (job: Job): VersionReference => ({ ...keyOfJob(job), JobModifyIndex: job.JobModifyIndex });

export const keyOfVersion = (job: Job): string => versionKey(referenceTo(job));

export const digestOfSecret = (secret: string): string => createHash('sha256').update(secret).digest('hex');

const byId = ({ ID }: { readonly ID: string }): string => ID;
const namespace = ({ Namespace }: { readonly Namespace: string }): string => Namespace;
const createIndex = ({ CreateIndex }: Indexed): number => CreateIndex;
const inMs = (time: Nanos): number => Math.round(time / MILLISECOND);
const changedMs = ({ ModifyTime }: { readonly ModifyTime: Nanos }): number => inMs(ModifyTime);
const ownKey = (job: Job): string => jobKey(keyOfJob(job));

/** The columns here are those of migrations.ts. The return type is inferred, so that a table is declared once. */
export function openTables(database: Database.Database, journal: Journal) {
  const tableOf =
    <Row extends Indexed>() =>
    <Column extends string = never>(spec: TableSpec<Row, Column>): Table<Row, Column> =>
      new Table(spec, database, journal);

  return {
    settings: tableOf<Setting>()({ name: 'settings', key: ({ Name }) => Name, columns: {} }),
    localNodes: tableOf<LocalNode & Indexed>()({ name: 'local_nodes', key: byId, columns: {} }),
    namespaces: tableOf<Namespace>()({ name: 'namespaces', key: ({ Name }) => Name, columns: {} }),
    nodePools: tableOf<NodePool>()({ name: 'node_pools', key: ({ Name }) => Name, columns: {} }),
    nodes: tableOf<Node>()({ name: 'nodes', key: byId, columns: { draining: ({ Drain }) => Drain } }),
    hostVolumes: tableOf<HostVolume>()({ name: 'host_volumes', key: byId, columns: { node: ({ NodeID }) => NodeID } }),
    csiVolumes: tableOf<StoredCsiVolume>()({ name: 'csi_volumes', key: csiVolumeKey, columns: { namespace } }),
    csiClaims: tableOf<CsiClaim>()({
      name: 'csi_claims',
      key: claimKey,
      columns: {
        volume: claimedVolumeKey,
        allocation: ({ AllocID }) => AllocID,
        node: ({ NodeID }) => NodeID,
        stage: ({ Stage }) => Stage,
        create_index: createIndex,
      },
    }),
    volumeClaims: tableOf<VolumeClaim>()({
      name: 'volume_claims',
      key: byId,
      columns: { job: jobKey, volume: ({ VolumeID }) => VolumeID },
    }),

    jobs: tableOf<Job>()({
      name: 'jobs',
      key: ownKey,
      columns: {
        namespace,
        type: ({ Type }) => Type,
        parent: ({ Namespace, ParentID }) => (ParentID ? jobKey({ Namespace, JobID: ParentID }) : ''),
        dispatch_token: ({ DispatchIdempotencyToken }) => DispatchIdempotencyToken,
        dead: ({ Status }) => Status === 'dead',
        changed_ms: ({ SubmitTime }) => inMs(SubmitTime),
        scales: (job) => scalingPoliciesOf(job).length > 0,
      },
      isHot: ({ Status }) => Status !== 'dead',
    }),
    launches: tableOf<Launch>()({ name: 'launches', key: jobKey, columns: { due_ms: ({ At }) => inMs(At) } }),
    summaries: tableOf<JobSummary>()({ name: 'job_summaries', key: jobKey, columns: {} }),
    scalingLogs: tableOf<ScalingLog>()({ name: 'scaling_logs', key: jobKey, columns: {}, isHot: () => false }),
    versions: tableOf<Job>()({ name: 'job_versions', key: keyOfVersion, columns: { job: ownKey } }),
    submissions: tableOf<StoredSubmission>()({
      name: 'job_submissions',
      key: versionKey,
      columns: {},
      isHot: () => false,
    }),

    allocations: tableOf<StoredAllocation>()({
      name: 'allocations',
      key: byId,
      columns: {
        namespace,
        job: jobKey,
        job_version: versionKey,
        node: ({ NodeID }) => NodeID,
        evaluation: ({ EvalID }) => EvalID,
        deployment: ({ DeploymentID }) => DeploymentID ?? '',
        wanted: isWanted,
        ended: hasEnded,
        waiting: (allocation) => waitOf(allocation) !== undefined,
        changed_ms: changedMs,
      },
      isHot: (allocation) => !hasEnded(allocation),
    }),

    evaluations: tableOf<Evaluation>()({
      name: 'evaluations',
      key: byId,
      columns: {
        namespace,
        job: jobKey,
        status: ({ Status }) => Status,
        due_ms: ({ WaitUntil }) => inMs(fromTimestamp(WaitUntil) ?? 0),
        priority: ({ Priority }) => Priority,
        create_index: createIndex,
        changed_ms: changedMs,
      },
      isHot: isOpen,
    }),

    deployments: tableOf<Deployment>()({
      name: 'deployments',
      key: byId,
      columns: { namespace, job: jobKey, active: isActive, create_index: createIndex, changed_ms: changedMs },
      isHot: isActive,
    }),

    aclPolicies: tableOf<AclPolicy>()({
      name: 'acl_policies',
      key: ({ Name }) => Name,
      columns: { namespace: ({ JobACL }) => JobACL?.Namespace ?? '' },
    }),
    aclRoles: tableOf<AclRole>()({ name: 'acl_roles', key: byId, columns: { name: ({ Name }) => Name } }),
    aclTokens: tableOf<AclToken>()({
      name: 'acl_tokens',
      key: ({ AccessorID }) => AccessorID,
      columns: {
        secret_digest: ({ SecretID }) => digestOfSecret(SecretID),
        expires_ms: (token) => inMs(expiryOf(token) ?? 2 ** 63),
      },
    }),

    variables: tableOf<StoredVariable>()({
      name: 'variables',
      key: variableKey,
      columns: { namespace, path: ({ Path }) => Path },
      isHot: () => false,
    }),

    services: tableOf<ServiceRegistration>()({
      name: 'services',
      key: byId,
      columns: { namespace, name: ({ ServiceName }) => ServiceName, job: jobKey, allocation: ({ AllocID }) => AllocID },
    }),
  };
}

export type Tables = Readonly<ReturnType<typeof openTables>>;

/** The tables, for reading only. */
export type State = {
  readonly [Name in keyof Tables]: Tables[Name] extends Table<infer Row, infer Column>
    ? ReadableTable<Row, Column>
    : never;
};
