import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { messageOf } from '../../../base/errors.ts';
import type { DockerConfig } from '../../../jobspec/drivers/docker.ts';
import { BYTES_PER_MB, type HostFacts } from '../../host/facts.ts';
import { StartFailure } from '../../task/start-failure.ts';
import type { Launch, Run } from '../driver.ts';
import { containerNetwork } from './container-network.ts';
import { containerMounts, sourceOnHost, suppliedDevice } from './mounts.ts';

export const RUN_LABEL = 'nomadish.run';
export const CLUSTER_LABEL = 'nomadish.cluster';
export const ALLOCATION_LABEL = 'com.hashicorp.nomad.alloc_id';

/** The least that the kernel accepts. */
const MIN_CPU_SHARES = 2;
const MAX_CPU_SHARES = 262_144;
const MIN_CPU_QUOTA_MICROSECONDS = 1000;
/** The engine's own log holds a line with its time as JSON, which takes several times the room of a short line. */
const ENGINE_LOG_OVERHEAD = 4;

/** `TASK-ALLOCATION`, as in Nomad. A task name that Docker would refuse is made safe, and kept distinct by a hash. */
export function containerName({ taskName, allocationId }: Pick<Run, 'taskName' | 'allocationId'>): string {
  const safe = taskName.replace(/[^\w.-]/g, '_').replace(/^[_.-]/, 'x');
  const hash = safe === taskName ? '' : `-${createHash('sha256').update(taskName).digest('hex').slice(0, 8)}`;
  return `${safe}${hash}-${allocationId}`;
}

/** What a task asks of its container, in the `docker` driver's words. */
export interface ContainerConfig extends DockerConfig {
  /** What that driver has no word for, in the engine's. */
  readonly hostSettings?: object;
  /** `OS/ARCHITECTURE/VARIANT`, if the image is not to be this machine's. */
  readonly platform?: string | undefined;
  readonly skipsTlsCheck?: boolean;
}

export interface ContainerOrder {
  readonly run: Run;
  readonly launch: Launch;
  readonly config: ContainerConfig;
  readonly clusterId: string;
  readonly facts: Pick<HostFacts, 'coreMhz'>;
  readonly isPodman: boolean;
  /** Whether this engine also runs the containers that hold groups' networks. */
  readonly isBesideHolder: boolean;
}

/** The body of the request that creates a task's container, but for its image. */
export function containerSpec(order: ContainerOrder): object {
  const { run, launch, config, clusterId } = order;
  const command = [...(config.command ? [config.command] : []), ...config.args];
  const network = containerNetwork(order);
  return {
    Cmd: command.length > 0 ? command : null,
    Entrypoint: config.entrypoint.length > 0 ? config.entrypoint : null,
    Env: Object.entries({ ...launch.environment, ...network.environment }).map(([name, value]) => `${name}=${value}`),
    User: launch.task.User,
    WorkingDir: config.work_dir,
    OpenStdin: config.interactive,
    Tty: config.tty,
    Labels: {
      ...config.labels,
      [ALLOCATION_LABEL]: run.allocationId,
      [CLUSTER_LABEL]: clusterId,
      [RUN_LABEL]: String(run.number),
    },
    ...(config.healthchecks?.disable && { Healthcheck: { Test: ['NONE'] } }),
    ...network.settings,
    HostConfig: {
      ...containerMounts(launch.folders, config, [
        ...launch.mounts.filter(({ isDevice }) => !isDevice),
        ...network.mounts,
      ]),
      ...network.hostSettings,
      LogConfig: logConfig(order),
      ...limits(order),
      ...rights(order),
      ...config.hostSettings,
    },
  };
}

/** While no agent runs, output waits in the engine's own log, so that is given room for all that ours would keep. */
function logConfig({ run: { logs }, config: { logging }, isPodman }: ContainerOrder): object {
  const type = logging?.type || logging?.driver || 'json-file';
  if (type !== 'json-file') return { Type: type, Config: logging?.config };
  if (logs.isDisabled && !logging) return { Type: 'none' };
  const files = logs.maxFiles + 1;
  // Podman keeps one file, and empties it when it is full.
  const size = String(ENGINE_LOG_OVERHEAD * logs.maxFileBytes * (isPodman ? files : 1));
  return { Type: type, Config: { 'max-size': size, 'max-file': String(files), ...logging?.config } };
}

function limits({ launch: { resources }, config, facts }: ContainerOrder): object {
  const { MemoryMB, MemoryMaxMB } = resources.Memory;
  const hardMb = Math.max(MemoryMB, MemoryMaxMB, config.memory_hard_limit);
  const quota = Math.round((config.cpu_cfs_period * resources.Cpu.CpuShares) / facts.coreMhz);
  return {
    Memory: hardMb * BYTES_PER_MB,
    // This is memory and swap together, so it allows no swap.
    MemorySwap: hardMb * BYTES_PER_MB,
    MemoryReservation: hardMb > MemoryMB ? MemoryMB * BYTES_PER_MB : 0,
    CpuShares: Math.min(MAX_CPU_SHARES, Math.max(MIN_CPU_SHARES, resources.Cpu.CpuShares)),
    ...(config.cpu_hard_limit && {
      CpuPeriod: config.cpu_cfs_period,
      CpuQuota: Math.max(MIN_CPU_QUOTA_MICROSECONDS, quota),
    }),
    CpusetCpus: config.cpuset_cpus || (resources.Cpu.ReservedCores ?? []).join(','),
    PidsLimit: config.pids_limit || null,
    ShmSize: config.shm_size,
    OomScoreAdj: config.oom_score_adj,
    StorageOpt: config.storage_opt,
    Ulimits: Object.entries(config.ulimit).map(ulimitOf),
  };
}

function ulimitOf([name, limit]: [string, string]): object {
  const [, soft, hard = soft] = /^(-?\d+)(?::(-?\d+))?$/.exec(limit) ?? [];
  if (!soft) throw new StartFailure('validation', `ulimit ${name} is "${limit}", which is not SOFT or SOFT:HARD`);
  return { Name: name, Soft: Number(soft), Hard: Number(hard) };
}

const rights = ({ config, launch, isPodman }: ContainerOrder): object => ({
  Privileged: config.privileged,
  CapAdd: config.cap_add,
  // Nomad withholds raw sockets, which Docker grants, unless the job asks for them.
  CapDrop: config.cap_add.some((name) => /^((cap_)?net_raw|all)$/i.test(name))
    ? config.cap_drop
    : [...config.cap_drop, 'NET_RAW'],
  GroupAdd: config.group_add,
  ReadonlyRootfs: config.readonly_rootfs,
  Sysctls: config.sysctl,
  IpcMode: config.ipc_mode,
  PidMode: config.pid_mode,
  Runtime: config.runtime,
  UTSMode: config.uts_mode,
  UsernsMode: config.userns_mode,
  CgroupnsMode: config.cgroupns,
  Init: config.init || null,
  SecurityOpt: config.security_opt.map((option) => withProfileFound(option, launch, isPodman)),
  Devices: [
    ...config.devices.map((device) => ({
      PathOnHost: device.host_path,
      PathInContainer: device.container_path || device.host_path,
      CgroupPermissions: device.cgroup_permissions || 'rwm',
    })),
    ...launch.mounts.filter(({ isDevice }) => isDevice).map(suppliedDevice),
  ],
});

/** A job names a seccomp profile's file, and Docker wants what is in it. */
function withProfileFound(option: string, { folders }: Launch, isPodman: boolean): string {
  const [, file] = /^seccomp[=:](?!unconfined$|builtin$|\{)(.+)$/.exec(option) ?? [];
  if (!file) return option;
  const path = sourceOnHost(file, folders);
  if (isPodman) return `seccomp=${path}`;
  try {
    return `seccomp=${readFileSync(path, 'utf8')}`;
  } catch (error) {
    throw new StartFailure('validation', `cannot read the seccomp profile "${file}": ${messageOf(error)}`);
  }
}
