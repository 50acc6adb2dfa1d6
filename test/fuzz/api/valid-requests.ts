// What the fuzzer starts from. Each is `[signature, body]`, and a body names every field that its route reads.

import { readJobFile } from '../../../src/jobspec/from-hcl.ts';
import { LOCAL_ROUTES } from '../../../src/model/cluster/local-cluster.ts';
import { examples, jobFiles } from '../job-fields.ts';
import { words } from '../mutate.ts';

const task = { Name: 'main', Driver: 'raw_exec', Config: { command: 'never-run' }, Resources: { CPU: 500 } };
const job = (ID: string, more = {}, group = {}) => ({
  ID,
  TaskGroups: [{ Name: 'app', Count: 1, Tasks: [task], ...group }],
  ...more,
});
const service = { Name: 'web', Provider: 'nomad', PortLabel: 'http' };
const web = (more = {}) =>
  job('web', more, {
    Count: 2,
    Update: { Canary: 1, MinHealthyTime: 0, AutoRevert: true },
    Networks: [{ DynamicPorts: [{ Label: 'http' }] }],
    Services: [{ ...service, Checks: [{ Type: 'tcp', Interval: 5e9, Timeout: 1e9 }] }],
    Scaling: { Min: 0, Max: 2 ** 31, Policy: { a: 1 } },
  });
const usage = { AccessMode: 'single-node-writer', AttachmentMode: 'file-system' };
const mounting = (Type: string) =>
  job(Type, {}, { Volumes: { data: { Name: 'data', Type, Source: 'data', ...usage } } });
const constraint = { LTarget: '${attr.kernel.name}', Operand: 'regexp', RTarget: 'l.*' };
const spread = { Attribute: '${node.unique.name}', Weight: 50, SpreadTarget: [{ Value: 'a', Percent: 50 }] };
const sidecar = { ...service, Provider: 'consul', PortLabel: '80', Connect: { SidecarService: {} } };
const parameterized = job('work', { Type: 'batch', ParameterizedJob: { MetaOptional: ['a'] } });
const periodic = job('nightly', { Type: 'batch', Periodic: { Specs: ['0 * * * *'], TimeZone: 'UTC' } });

export const JOBS = [
  web(),
  web({ Meta: { crashes: '' } }),
  parameterized,
  periodic,
  mounting('host'),
  mounting('csi'),
  job('everywhere', { Type: 'system' }),
  job('once', { Type: 'sysbatch' }),
  job('fails', { Type: 'batch', Meta: { crashes: '' } }),
  job('picky', { Constraints: [constraint], Affinities: [{ ...constraint, Weight: 50 }], Spreads: [spread] }),
  job('mesh', {}, { Networks: [{ Mode: 'bridge' }], Services: [sidecar] }),
  ...jobFiles.flatMap((text) => {
    const { job } = readJobFile({ name: 'job.hcl', text });
    return job
      ? JSON.parse(JSON.stringify({ ...job, Namespace: null, Datacenters: ['*'] }, (_, value) => value ?? undefined))
      : [];
  }),
];

const Meta = { a: 'b' };
const described = { Description: 'text', Meta };
const Rules = `namespace "d*" { policy = "write"\nvariables { path "a/*" { capabilities = ["read"] } } }
node { policy = "read" }\nhost_volume "*" { policy = "read" }`;
const role = { Name: 'ops', Description: '', Policies: [{ Name: 'ops' }] };
const token = { Name: 'ci', Type: 'client', Policies: ['ops'], Roles: [{ Name: 'ops' }], Global: false };
const Volume = {
  ...{ ID: '', Name: 'data', Namespace: 'default', PluginID: 'mkdir', NodeID: 'a', NodePool: '', Parameters: {} },
  ...{ Constraints: [constraint], RequestedCapabilities: [usage], RequestedCapacityMinBytes: 0 },
  RequestedCapacityMaxBytes: 0,
};
const csiVolume = {
  ...{
    ID: 'data',
    Name: 'data',
    Namespace: 'default',
    PluginID: 'disks',
    ExternalID: 'x',
    SnapshotID: '',
    CloneID: '',
  },
  ...{ RequestedCapabilities: [usage], RequestedCapacityMin: 1, RequestedCapacityMax: 2 },
  ...{ MountOptions: { FSType: 'ext4', MountFlags: ['ro'] }, Secrets: Meta, Parameters: Meta, Context: Meta },
};
const namespace = { Name: 'other', ...described, Quota: '', Capabilities: { DisabledTaskDrivers: ['exec'] } };
const pool = { Name: 'pool', ...described, NodeIdentityTTL: '24h', SchedulerConfiguration: null };
const node = { Name: 'c', Datacenter: 'dc1', Meta, Attributes: Meta, CPU: 1, MemoryMB: 1 };
const local = LOCAL_ROUTES.slice('/v1/'.length);

export const registration = (Job: object) => ({
  Job,
  Submission: { Source: 'job', Format: 'hcl2', VariableFlags: Meta, Variables: '' },
  ...{ EnforceIndex: false, JobModifyIndex: 0, PreserveCounts: false, PreserveResources: false, EvalPriority: 50 },
  Diff: true,
});

/** These make the cluster that every input meets. */
export const SET_UP = [
  ['PUT namespace', namespace],
  ['PUT node/pools', pool],
  ['PUT acl/policy/ops', { Name: 'ops', Description: '', Rules, JobACL: { Namespace: 'default', JobID: 'web' } }],
  ['PUT acl/role', role],
  ['PUT acl/token', { ...token, ExpirationTTL: '1h' }],
  ['PUT var/app/db', { Namespace: 'default', Items: Meta }],
  ['PUT volume/host/create', { Volume }],
  ['PUT volume/csi/data', { Volumes: [csiVolume] }],
  ...[parameterized, periodic, { ...web(), ID: 'calm' }, web(), web({ Meta })].map((Job) => ['PUT jobs', { Job }]),
  ['PUT job/web/versions/good/tag', { Version: 0, Description: 'text' }],
];

export const WRITES = [
  ...SET_UP,
  ['PUT job/web', registration(web())],
  ['PUT job/web/plan', registration(web())],
  ['PUT validate/job', registration(web())],
  ['PUT jobs/parse', { JobHCL: examples[0], Variables: 'a = 1', Canonicalize: true }],
  ['PUT jobs/statuses', { Jobs: [{ ID: 'web', Namespace: 'default' }] }],
  ['PUT job/calm/scale', { Target: { Group: 'app' }, Count: 3, Message: 'more', Error: false, Meta }],
  ['PUT job/web/revert', { JobID: 'web', JobVersion: 0, EnforcePriorVersion: 1 }],
  ['PUT job/web/stable', { JobVersion: 0, Stable: true }],
  ['PUT job/web/evaluate', { EvalOptions: { ForceReschedule: true } }],
  ['PUT job/work/dispatch', { Meta, Payload: 'YQ==', IdPrefixTemplate: 'a', Priority: 50 }],
  ['PUT deployment/promote/$DEPLOYMENT', { All: false, Groups: ['app'] }],
  ['PUT deployment/pause/$DEPLOYMENT', { Pause: true }],
  ['PUT deployment/allocation-health/$DEPLOYMENT', { HealthyAllocationIDs: ['$ALLOC'], UnhealthyAllocationIDs: [] }],
  ['PUT client/allocation/$ALLOC/restart', { TaskName: 'main', AllTasks: false }],
  ['PUT client/allocation/$ALLOC/signal', { Task: 'main', Signal: 'SIGHUP' }],
  ['PUT client/metadata', { NodeID: 'a', Meta }],
  ['PUT node/a/drain', { DrainSpec: { Deadline: 5e9, IgnoreSystemJobs: false }, MarkEligible: true, Meta }],
  ['PUT node/a/eligibility', { Eligibility: 'ineligible' }],
  ['PUT namespace/other', { ...namespace, NodePoolConfiguration: null, VaultConfiguration: null }],
  ['PUT node/pool/pool', pool],
  ['PUT acl/role/$ROLE', { ...role, ID: '$ROLE' }],
  ['PUT acl/token', { ...token, ExpirationTime: '2026-01-01T01:00:00Z' }],
  ['PUT acl/token/$TOKEN', { ...token, AccessorID: '$TOKEN' }],
  ['PUT var/app/db?lock-acquire', { Items: Meta, Lock: { ID: '', TTL: '15s', LockDelay: '15s' } }],
  ['PUT volume/host/create', { Volume: { ...Volume, Name: 'more' } }],
  [
    'PUT volume/host/register',
    { Volume: { ...Volume, Name: 'own', PluginID: '', HostPath: '/srv', CapacityBytes: 1 } },
  ],
  [
    'PUT volume/csi/new/create',
    { Volumes: [{ ...csiVolume, ID: 'new', ExternalID: '', RequestedTopologies: { Required: [{ Segments: Meta }] } }] },
  ],
  [
    'PUT operator/scheduler/configuration',
    { SchedulerAlgorithm: 'spread', PauseEvalBroker: true, PreemptionConfig: { ServiceSchedulerEnabled: true } },
  ],
  ['PUT search', { Prefix: 'w', Context: 'all' }],
  ['PUT search/fuzzy', { Text: 'we', Context: 'all' }],
  ['DELETE evaluations', { EvalIDs: ['$EVAL'], Filter: '' }],
  [`PUT ${local}/agent`, { Nodes: 2, Port: 1 }],
  [`PUT ${local}/successor`, { Version: '1.0.0', Command: ['never-run'] }],
  [`PUT ${local}/site`, { Regions: ['north'], Nodes: [node], CSIVolumes: [{ ID: 'a' }] }],
  [`PUT ${local}/nodes`, { ...node, Like: 'a' }],
  [`PUT ${local}/node/a/stop`, { KeepsTasks: true }],
  ...words(`job/nightly/periodic/force deployment/fail/$DEPLOYMENT allocation/$ALLOC/stop node/a/evaluate node/b/purge
    system/gc system/reconcile/summaries acl/bootstrap client/gc client/allocation/$ALLOC/gc operator/snapshot
    ${local}/node/a/start`).map((path) => [`PUT ${path}`]),
  ...words(`job/web job/web?purge=true job/work job/web/versions/good/tag namespace/other node/pool/pool acl/policy/ops
    acl/role/$ROLE acl/token/$TOKEN var/app/db volume/host/$VOLUME volume/host/$VOLUME/delete volumes/claim/a
    volume/csi/data volume/csi/data/delete volume/csi/data/detach?node=a service/web/$ALLOC-web ${local}/agent
    ${local}/node/a`).map((path) => [`DELETE ${path}`]),
];

/** Whatever has been written, each of these must be answered. */
export const LISTS = words(`jobs jobs/statuses allocations evaluations deployments nodes node/pools namespaces services
  vars volumes volumes/claims plugins scaling/policies acl/policies acl/roles acl/tokens metrics node/a/allocations`);

export const READS_OF_JOB = ['', ...words('/summary /versions?diffs=true /submission /scale /services /actions')];

export const READS = [
  ...LISTS,
  ...READS_OF_JOB.map((ending) => `job/web${ending}`),
  ...words(`job/web/allocations job/web/deployments allocation/$ALLOC evaluation/$EVAL evaluations/count service/web
    deployment/$DEPLOYMENT node/a node/pool/default/jobs var/app/db volume/host/$VOLUME volume/csi/data plugin/csi/disks
    volumes?type=host acl/token/$TOKEN acl/policy/ops event/stream?index=1 agent/health metrics?format=prometheus
    client/fs/logs/$ALLOC?task=main&type=stdout client/fs/readat/$ALLOC?path=a&offset=0&limit=1`),
];

export const PARAMETERS = words(`namespace prefix filter per_page next_token reverse index wait stale region pretty all
  diffs diff_version diff_tag version purge eval_priority no_shutdown_delay reschedule idempotency_token cas lock-acquire
  lock-release lock-renew type node_id plugin_id job status related choose passing topic resources task_states meta os
  global force offset limit origin path format include_children`);
