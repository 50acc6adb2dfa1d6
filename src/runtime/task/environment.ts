import { hostAndPort } from '../../base/address.ts';
import { mapValues } from '../../base/collections.ts';
import type { Task } from '../../jobspec/types.ts';
import { type AllocatedPort, portsOfTask } from '../../model/allocations/allocated-resources.ts';
import { type Allocation, allocationIndex, groupOf } from '../../model/allocations/allocation.ts';
import type { NodeFingerprint } from '../../model/nodes/node.ts';
import { type StringMap, shortId } from '../../model/record.ts';
import type { TaskFolders } from '../folders.ts';
import { upstreamVariables } from '../mesh/upstream-variables.ts';
import { interpolate, type Variables } from './interpolate.ts';

/** Nomad makes identifiers of these names, whatever the port label or meta key in them. It leaves the others. */
const CLEANED_NAMES = /^NOMAD_(ADDR|IP|PORT|HOST_PORT|META)_/;

export interface TaskSetting {
  readonly allocation: Allocation;
  readonly node: NodeFingerprint;
  readonly task: Task;
  /** As the task sees them. */
  readonly folders: Omit<TaskFolders, 'root'>;
  readonly inherited: StringMap;
  readonly fromHooks?: Readonly<Partial<Record<'environment' | 'overrides' | 'references', StringMap>>>;
}

export interface TaskEnvironment {
  /** What the task is started with. */
  readonly environment: StringMap;
  readonly variables: Variables;
}

/** Each wins over the one before: what it inherits, the `NOMAD_*` variables, its `env` block, its templates. */
export function taskEnvironment(setting: TaskSetting): TaskEnvironment {
  const { allocation, node, task, inherited, fromHooks } = setting;
  const references = { ...nodeVariables(node, allocation), ...fromHooks?.references };
  const supplied = withMeta(
    { ...inherited, ...ofAllocation(allocation, node), ...ofTask(setting), ...fromHooks?.environment },
    allocation,
    references,
    task.Meta,
  );
  const known = variablesOf(supplied, references);
  const own = Object.entries(task.Env ?? {}).map(([name, value]) => [
    interpolate(name, known),
    interpolate(value, known),
  ]);
  const all = { ...supplied, ...Object.fromEntries(own), ...fromHooks?.overrides };
  return { environment: withCleanNames(all), variables: variablesOf(all, references) };
}

/** What a group's services may refer to. */
export function groupVariables(allocation: Allocation, node: NodeFingerprint): Variables {
  const ofNode = nodeVariables(node, allocation);
  return variablesOf(withMeta(ofAllocation(allocation, node), allocation, ofNode, null), ofNode);
}

const variablesOf = (environment: StringMap, references: StringMap): Variables =>
  new Map([environment, withCleanNames(environment), references].flatMap((each) => Object.entries(each)));

const renamed = (map: StringMap, rename: (name: string) => string): StringMap =>
  Object.fromEntries(Object.entries(map).map(([name, value]) => [rename(name), value]));

const withCleanNames = (environment: StringMap): StringMap =>
  renamed(environment, (name) => (CLEANED_NAMES.test(name) ? name.replace(/[^\w.]/g, '_') : name));

/** A node is in every region that the cluster answers to, so a job finds it in its own. */
const nodeVariables = (node: NodeFingerprint, { Job }: Allocation): StringMap => ({
  'node.unique.id': node.ID,
  'node.unique.name': node.Name,
  'node.datacenter': node.Datacenter,
  'node.region': Job.Region,
  'node.class': node.NodeClass,
  'node.pool': node.NodePool,
  ...renamed(node.Attributes, (name) => `attr.${name}`),
  ...renamed(node.Meta, (name) => `meta.${name}`),
});

function withMeta(
  environment: StringMap,
  allocation: Allocation,
  references: StringMap,
  taskMeta: StringMap | null,
): StringMap {
  const written = { ...allocation.Job.Meta, ...groupOf(allocation).Meta, ...taskMeta };
  if (Object.keys(written).length === 0) return environment;
  const known = variablesOf(environment, references);
  const meta = mapValues(written, (value) => interpolate(value, known));
  return {
    ...environment,
    ...renamed(meta, (key) => `NOMAD_META_${key.toUpperCase()}`),
    ...renamed(meta, (key) => `NOMAD_META_${key}`),
  };
}

function ofAllocation(allocation: Allocation, node: NodeFingerprint): StringMap {
  const { ID, Name, Job, TaskGroup, Namespace, AllocatedResources } = allocation;
  return Object.assign(
    {
      NOMAD_ALLOC_ID: ID,
      NOMAD_SHORT_ALLOC_ID: shortId(ID),
      NOMAD_ALLOC_NAME: Name,
      NOMAD_ALLOC_INDEX: String(allocationIndex(allocation)),
      NOMAD_GROUP_NAME: TaskGroup,
      NOMAD_JOB_ID: Job.ID,
      NOMAD_JOB_NAME: Job.Name,
      ...(Job.ParentID && { NOMAD_JOB_PARENT_ID: Job.ParentID }),
      NOMAD_NAMESPACE: Namespace,
      NOMAD_DC: node.Datacenter,
      NOMAD_REGION: Job.Region,
    },
    upstreamVariables(groupOf(allocation)),
    ...(AllocatedResources.Shared.Ports ?? []).map(ofPort),
  );
}

function ofTask({ allocation, task, folders }: TaskSetting): StringMap {
  const resources = allocation.AllocatedResources.Tasks[task.Name];
  const memoryMaxMb = resources?.Memory.MemoryMaxMB ?? 0;
  return {
    ...ofTaskPorts(allocation, task),
    NOMAD_TASK_NAME: task.Name,
    NOMAD_ALLOC_DIR: folders.shared,
    NOMAD_TASK_DIR: folders.local,
    NOMAD_SECRETS_DIR: folders.secrets,
    ...(resources && {
      NOMAD_CPU_LIMIT: String(resources.Cpu.CpuShares),
      NOMAD_MEMORY_LIMIT: String(resources.Memory.MemoryMB),
    }),
    ...(resources?.Cpu.ReservedCores && { NOMAD_CPU_CORES: resources.Cpu.ReservedCores.join(',') }),
    ...(memoryMaxMb > 0 && { NOMAD_MEMORY_MAX_LIMIT: String(memoryMaxMb) }),
  };
}

/** The ports of the deprecated `resources { network }`. Another task's are known as `TASK_LABEL`. */
function ofTaskPorts({ AllocatedResources }: Allocation, task: Task): StringMap {
  const variables = Object.entries(AllocatedResources.Tasks).flatMap(([name, resources]) =>
    portsOfTask(resources).map((port) => {
      const label = name === task.Name ? port.Label : `${name}_${port.Label}`;
      return {
        [`NOMAD_IP_${label}`]: port.HostIP,
        [`NOMAD_PORT_${label}`]: String(port.Value),
        [`NOMAD_ADDR_${label}`]: addressOf(port),
        ...(name === task.Name && {
          [`NOMAD_HOST_PORT_${label}`]: String(port.Value),
          [`NOMAD_IPv${port.HostIP.includes(':') ? 6 : 4}_${label}`]: port.HostIP,
        }),
      };
    }),
  );
  return Object.assign({}, ...variables);
}

/** The port that the task itself listens on. */
export const innerPort = ({ To = 0, Value }: AllocatedPort): number => (To > 0 ? To : Value);

export const addressOf = ({ HostIP, Value }: AllocatedPort): string => hostAndPort({ host: HostIP, port: Value });

const ofPort = (port: AllocatedPort): StringMap => ({
  [`NOMAD_IP_${port.Label}`]: port.HostIP,
  [`NOMAD_PORT_${port.Label}`]: String(innerPort(port)),
  [`NOMAD_ADDR_${port.Label}`]: addressOf(port),
  [`NOMAD_HOST_IP_${port.Label}`]: port.HostIP,
  [`NOMAD_HOST_PORT_${port.Label}`]: String(port.Value),
  [`NOMAD_HOST_ADDR_${port.Label}`]: addressOf(port),
  [`NOMAD_ALLOC_PORT_${port.Label}`]: String(innerPort(port)),
});
