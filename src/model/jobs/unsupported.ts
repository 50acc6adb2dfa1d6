import { serviceProxiedBy } from '../../jobspec/connect/roles.ts';
import { dockerConfig } from '../../jobspec/drivers/docker.ts';
import { execConfig, javaConfig } from '../../jobspec/drivers/exec.ts';
import { podmanConfig } from '../../jobspec/drivers/podman.ts';
import { rawExecConfig } from '../../jobspec/drivers/raw-exec.ts';
import type { Kind } from '../../jobspec/kinds.ts';
import type { Check, Job, Network, Service, Task, TaskGroup } from '../../jobspec/types.ts';

const keysOf = ({ zero }: Kind<object>, except: readonly string[]): Set<string> =>
  new Set(Object.keys(zero).filter((key) => !except.includes(key)));

/** The `config` keys that each driver carries out. */
const DRIVER_KEYS: ReadonlyMap<string, ReadonlySet<string>> = new Map([
  ['raw_exec', keysOf(rawExecConfig, [])],
  ['exec', keysOf(execConfig, [])],
  ['java', keysOf(javaConfig, [])],
  ['docker', keysOf(dockerConfig, ['isolation', 'advertise_ipv6_address'])],
  ['podman', keysOf(podmanConfig, ['socket', 'init_path', 'static_ips', 'static_macs'])],
]);

/** Each feature by the name that a job file gives it, and what the job has for it. */
type Features = Readonly<Record<string, unknown>>;

/** Everything in a job that a node would not carry out, each as a phrase such as `template in task "web"`. */
export const unsupportedIn = (job: Job): string[] => [
  ...new Set(
    job.TaskGroups.flatMap((group) => [
      ...used(ofGroup(group), `group "${group.Name}"`),
      ...group.Tasks.flatMap((task) => used(ofTask(task, group), `task "${task.Name}"`)),
    ]),
  ),
];

const used = (all: readonly Features[], place: string): string[] =>
  all
    .flatMap((features) => Object.entries(features))
    .flatMap(([name, value]) => (isSet(value) ? `${name} in ${place}` : []));

const isSet = (value: unknown): boolean =>
  typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);

const ofGroup = ({ Networks, Services }: TaskGroup): Features[] => [
  ...(Networks ?? []).map(ofNetwork),
  ...(Services ?? []).map(ofService),
];

const ofNetwork = ({ Mode, Hostname, CNI }: Network): Features => ({
  [`network mode "${Mode}"`]: !['', 'host', 'bridge', 'none'].includes(Mode),
  'network hostname in host mode': ['', 'host'].includes(Mode) && Hostname,
  'network cni': CNI,
});

const ofService = ({ Checks, AddressMode }: Service): Features => ({
  ...Object.fromEntries((Checks ?? []).flatMap((check) => Object.entries(ofCheck(check)))),
  [`service address_mode "${AddressMode}"`]: AddressMode === 'alloc_ipv6',
});

/** Only what is used is named, so that one check cannot hide another's. */
const ofCheck = ({ AddressMode }: Check): Features => ({
  ...(AddressMode === 'alloc_ipv6' && { [`check address_mode "${AddressMode}"`]: true }),
});

const ofTask = (task: Task, group: TaskGroup): Features[] => [
  // A proxy's driver and options are not used, and mesh-limits.ts says so.
  serviceProxiedBy(task, group) ? {} : ofDriver(task),
  {
    // What a sandbox mounts cannot reach the host.
    [`csi_plugin type "${task.CSIPluginConfig?.Type}" with ${task.Driver}`]:
      ['exec', 'java'].includes(task.Driver) && task.CSIPluginConfig && task.CSIPluginConfig.Type !== 'controller',
    'resources device': task.Resources.Devices,
    'resources numa': task.Resources.NUMA,
    'resources secrets': task.Resources.SecretsMB,
    schedule: task.Schedule,
    'volume_mount selinux_label': task.VolumeMounts?.some(({ SELinuxLabel }) => SELinuxLabel),
    // It shares the host's file system, so there is nowhere to mount anything.
    'volume_mount with raw_exec': task.Driver === 'raw_exec' && task.VolumeMounts,
  },
  ...(task.Secrets ?? []).map(({ Provider }) => ({
    [`secret provider "${Provider}"`]: !['nomad', 'vault'].includes(Provider),
  })),
  ...(task.Services ?? []).map(ofService),
];

function ofDriver({ Driver, Config }: Task): Features {
  const keys = DRIVER_KEYS.get(Driver);
  if (!keys) return { [`driver "${Driver}"`]: true };
  const others = Object.entries(Config ?? {}).filter(([key]) => !keys.has(key));
  return Object.fromEntries(others.map(([key, value]) => [`${Driver} option "${key}"`, value]));
}
