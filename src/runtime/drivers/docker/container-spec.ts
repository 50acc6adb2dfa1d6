import { createHash } from 'node:crypto';
import type { DockerConfig } from '../../../jobspec/drivers/docker.ts';
import type { AllocatedPort } from '../../../model/allocated-resources.ts';
import { innerPort } from '../../environment.ts';
import { BYTES_PER_MB, type HostFacts } from '../../host/facts.ts';
import { StartFailure } from '../../start-failure.ts';
import type { Launch, Run } from '../driver.ts';
import { binds } from './binds.ts';

export const RUN_LABEL = 'nomadish.run';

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

export interface ContainerOrder {
  readonly run: Run;
  readonly launch: Launch;
  readonly config: DockerConfig;
  readonly clusterId: string;
  readonly facts: Pick<HostFacts, 'coreMhz'>;
}

/** The body of the request that creates a task's container. */
export function containerSpec(order: ContainerOrder): object {
  const { run, launch, config, clusterId } = order;
  const command = [...(config.command ? [config.command] : []), ...config.args];
  const bindings = portBindings(order);
  return {
    Image: config.image,
    Cmd: command.length > 0 ? command : null,
    Entrypoint: config.entrypoint.length > 0 ? config.entrypoint : null,
    Env: Object.entries(launch.environment).map(([name, value]) => `${name}=${value}`),
    User: launch.task.User,
    WorkingDir: config.work_dir,
    Hostname: config.hostname,
    OpenStdin: config.interactive,
    Labels: {
      ...config.labels,
      'com.hashicorp.nomad.alloc_id': run.allocationId,
      'nomadish.cluster': clusterId,
      [RUN_LABEL]: String(run.number),
    },
    ...(config.healthchecks?.disable && { Healthcheck: { Test: ['NONE'] } }),
    ExposedPorts: Object.fromEntries(Object.keys(bindings).map((port) => [port, {}])),
    HostConfig: {
      Binds: binds(launch.folders, config),
      PortBindings: bindings,
      NetworkMode: config.network_mode,
      Dns: config.dns_servers,
      DnsSearch: config.dns_search_domains,
      DnsOptions: config.dns_options,
      ExtraHosts: config.extra_hosts,
      LogConfig: logConfig(run),
      ...limits(order),
      ...rights(config),
    },
  };
}

function portBindings({ launch, config }: ContainerOrder): Record<string, { HostIp: string; HostPort: string }[]> {
  const bindings: ReturnType<typeof portBindings> = {};
  for (const label of new Set(config.ports)) {
    const port = portLabelled(label, launch.ports);
    // A container on the host's network, or on another's, has no ports of its own to publish.
    if (/^(host$|container:)/.test(config.network_mode)) continue;
    for (const protocol of ['tcp', 'udp']) {
      const inner = `${innerPort(port)}/${protocol}`;
      bindings[inner] = [...(bindings[inner] ?? []), { HostIp: port.HostIP, HostPort: String(port.Value) }];
    }
  }
  return bindings;
}

function portLabelled(label: string, ports: readonly AllocatedPort[]): AllocatedPort {
  const port = ports.find(({ Label }) => Label === label);
  if (!port) throw new StartFailure('validation', `ports names "${label}", but the group's network has no such port`);
  return port;
}

/** While no agent runs, output waits in the engine's own log, so that is given room for all that ours would keep. */
function logConfig({ logs }: Run): object {
  if (logs.isDisabled) return { Type: 'none' };
  const size = String(ENGINE_LOG_OVERHEAD * logs.maxFileBytes);
  return { Type: 'json-file', Config: { 'max-size': size, 'max-file': String(logs.maxFiles + 1) } };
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
  };
}

const rights = (config: DockerConfig): object => ({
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
  VolumeDriver: config.volume_driver,
  Init: config.init || null,
});
