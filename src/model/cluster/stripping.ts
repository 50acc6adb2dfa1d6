// What a rehearsal may not hold of a real cluster's records. docs/rehearsal.md says the same in words.

import { createHmac } from 'node:crypto';
import { isObject, mapValues, pick } from '../../base/collections.ts';
import { dockerConfig } from '../../jobspec/drivers/docker.ts';
import { execConfig, javaConfig } from '../../jobspec/drivers/exec.ts';
import { podmanConfig } from '../../jobspec/drivers/podman.ts';
import { rawExecConfig } from '../../jobspec/drivers/raw-exec.ts';
import { type Block, type Contents, mapBlocks } from '../../jobspec/fields.ts';
import { job as jobBlock } from '../../jobspec/schema/job.ts';
import type { Job } from '../../jobspec/types.ts';
import type { AllocatedResources } from '../allocations/allocated-resources.ts';
import type { AllocationStub } from '../allocations/allocation.ts';
import { eventAt, type TaskState } from '../allocations/task-state.ts';
import { fingerprintOf, type Node } from '../nodes/node.ts';
import { jobKey, keyOfJob } from '../record.ts';
import type { CsiVolume, CsiVolumeInUse } from '../volumes/csi-volume.ts';
import { type HostVolume, STUB_FIELDS } from '../volumes/host-volume.ts';

const MARK = /^stripped-[0-9a-f]{12}$/;

/** Gives a value of the same shape, with a mark for each text and number in it. */
type Hide = (value: unknown) => unknown;
type Rule = (value: unknown, hide: Hide, block: Contents) => unknown;

const whole: Rule = (value, hide) => hide(value);

/** What stands before the host in an address. An image's digest also follows an `@`. */
const LOGIN = /(?<=:\/\/)[^\s/@]+(?=@(?!sha\d+:))/g;

/** For what is kept, since people know their jobs by it. */
function logins(value: unknown, hide: Hide): unknown {
  if (Array.isArray(value)) return value.map((each) => logins(each, hide));
  if (isObject(value)) return mapValues(value, (each) => logins(each, hide));
  return typeof value === 'string' ? value.replace(LOGIN, (login) => String(hide(login))) : value;
}

const query = (value: unknown, hide: Hide): string => String(value).replace(/(?<=\?).+/s, (text) => String(hide(text)));

const allBut =
  (isKept: (key: string) => boolean) =>
  (value: unknown, hide: Hide): unknown =>
    isObject(value) ? mapValues(value, (each, key) => (isKept(key) ? each : hide(each))) : hide(value);

/** These take free keys or a login. An option that is not known at all is not trusted either. */
const OPTIONS_WITH_SECRETS = ['auth', 'labels', 'logging', 'storage_opt', 'mount', 'mounts'];

const PLAIN_OPTIONS = new Set(
  [dockerConfig, podmanConfig, execConfig, javaConfig, rawExecConfig]
    .flatMap(({ zero }) => Object.keys(zero))
    .filter((option) => !OPTIONS_WITH_SECRETS.includes(option)),
);

/** A volume driver's options hold such things as a file server's password. */
const mount = allBut((key) => key !== 'volume_options');

const driverConfig: Rule = (config, hide) =>
  mapValues(config as Contents, (value, option) => {
    if (option !== 'mount' && option !== 'mounts') return PLAIN_OPTIONS.has(option) ? logins(value, hide) : hide(value);
    return Array.isArray(value) ? value.map((each) => mount(each, hide)) : mount(value, hide);
  });

const proxyConfig = allBut((key) => key === 'protocol');

/** By the name of a field, wherever in a job it is. */
const RULES: Readonly<Record<string, Rule>> = {
  Env: whole,
  Config: (value, hide, block) => ('Driver' in block ? driverConfig : proxyConfig)(value, hide, block),
  EmbeddedTmpl: whole,
  // A credential can be in any part of an address, as in a signed one.
  GetterSource: whole,
  GetterOptions: allBut((key) => key === 'checksum'),
  GetterHeaders: whole,
  Header: whole,
  Body: whole,
  Path: query,
  Url: (value, hide) => query(logins(value, hide), hide),
  // Those of a command are a list, and those of a CNI plugin have free keys.
  Args: (value, hide) => (Array.isArray(value) ? logins(value, hide) : hide(value)),
  Command: logins,
  Meta: logins,
  CanaryMeta: logins,
  Tags: logins,
  CanaryTags: logins,
  Add: whole,
  Set: whole,
  MountFlags: whole,
  Policy: whole,
  Payload: () => null,
  NomadTokenID: () => '',
};

/**
 * A secret becomes a short keyed digest. So two versions differ exactly where they did, and the scheduler replaces what
 * it would have replaced. Stripping twice changes nothing more.
 */
export function strippedJob(job: Job, key: Uint8Array): Job {
  const owner = jobKey(keyOfJob(job));
  const hide: Hide = (value) => {
    if (Array.isArray(value)) return value.map(hide);
    if (isObject(value)) return mapValues(value, hide);
    if (typeof value !== 'number' && (typeof value !== 'string' || value === '' || MARK.test(value))) return value;
    return `stripped-${createHmac('sha256', key).update(`${owner}\0${value}`).digest('hex').slice(0, 12)}`;
  };
  return strippedBlock(jobBlock, job, hide) as Job;
}

/** What the schema does not know, such as the Vault and Consul tokens of older clusters, is left behind. */
const strippedBlock = (block: Block, contents: Contents, hide: Hide): Contents =>
  Object.fromEntries(
    block.stored.map(([name, field]) => {
      const value = contents[name];
      if (value === null || value === undefined) return [name, value];
      if (field.holds === 'value') return [name, RULES[name] ? RULES[name](value, hide, contents) : value];
      return [name, mapBlocks(field, value, (each) => strippedBlock(field.block, each, hide))];
    }),
  );

export const strippedAllocation = (stub: AllocationStub): AllocationStub => ({
  ...pick(stub, 'ID', 'Name', 'Namespace', 'JobID', 'JobType', 'JobVersion', 'TaskGroup', 'EvalID', 'NodeID'),
  ...pick(stub, 'NodeName', 'DesiredStatus', 'DesiredDescription', 'DesiredTransition'),
  ...pick(stub, 'ClientStatus', 'DeploymentStatus', 'NextAllocation', 'RescheduleTracker', 'PreemptedAllocations'),
  ...pick(stub, 'PreemptedByAllocation', 'CreateIndex', 'ModifyIndex', 'CreateTime', 'ModifyTime'),
  AllocatedResources: stub.AllocatedResources && withoutCniArguments(stub.AllocatedResources),
  ClientDescription: '',
  // Evaluations are not copied.
  FollowupEvalID: '',
  TaskStates: stub.TaskStates && mapValues(stub.TaskStates, strippedTask),
});

/** An allocation repeats its group's `network` block. */
const withoutCniArguments = ({ Shared, ...resources }: AllocatedResources): AllocatedResources => ({
  ...resources,
  Shared: { ...Shared, Networks: Shared.Networks?.map((network) => ({ ...network, CNI: null })) ?? null },
});

/** An event's words can quote an address with its password, or a template. The last one's time may count for a delay. */
const strippedTask = (state: TaskState): TaskState => ({
  ...pick(state, 'State', 'Failed', 'Restarts', 'LastRestart', 'StartedAt', 'FinishedAt', 'Paused'),
  Events: (state.Events ?? [])
    .slice(-1)
    .map(({ Time, Type, ExitCode, Signal, FailsTask }) =>
      eventAt(Time, { Type, ExitCode, Signal, FailsTask, DisplayMessage: '(not copied)' }),
    ),
});

/** Without its address, no client of the copy is sent to the real node for logs or a shell. */
export const strippedNode = (node: Node): Node => ({
  ...fingerprintOf(node),
  ...pick(node, 'Status', 'StatusUpdatedAt', 'SchedulingEligibility', 'Drain', 'DrainStrategy'),
  ...pick(node, 'CreateIndex', 'ModifyIndex'),
  LastDrain: node.LastDrain && { ...node.LastDrain, AccessorID: '', Meta: null },
  StatusDescription: '',
  HTTPAddr: '',
  TLSEnabled: false,
  Events: [],
});

export const strippedHostVolume = (volume: HostVolume): HostVolume => ({
  ...pick(volume, ...STUB_FIELDS, 'Constraints', 'HostPath', 'RequestedCapabilities'),
  ...pick(volume, 'RequestedCapacityMinBytes', 'RequestedCapacityMaxBytes'),
  Parameters: null,
});

export const strippedCsiVolume = (volume: CsiVolumeInUse): CsiVolume => ({
  ...pick(volume, 'ID', 'Namespace', 'Name', 'PluginID', 'ExternalID', 'Capacity', 'Topologies', 'SnapshotID'),
  ...pick(volume, 'CloneID', 'RequestedCapabilities', 'RequestedTopologies', 'RequestedCapacityMin'),
  ...pick(volume, 'RequestedCapacityMax', 'CreateIndex', 'ModifyIndex', 'CreateTime', 'ModifyTime'),
  MountOptions: null,
  Parameters: null,
  Context: null,
});
