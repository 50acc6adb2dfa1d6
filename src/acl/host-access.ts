// What in a job reaches past its isolation, and so amounts to the rights of the machine's owner.
// Only what is known to be harmless passes, so a driver or an option that is added later is held back until it is judged.

import { posix } from 'node:path';
import { serviceProxiedBy } from '../jobspec/connect/roles.ts';
import { type DockerMount, dockerConfig } from '../jobspec/drivers/docker.ts';
import { javaConfig } from '../jobspec/drivers/exec.ts';
import { podmanConfig } from '../jobspec/drivers/podman.ts';
import { readConfig } from '../jobspec/drivers/settings.ts';
import type { Kind } from '../jobspec/kinds.ts';
import type { Task, TaskGroup } from '../jobspec/types.ts';
import { namespaceModeOf } from '../model/services/network.ts';

/** The first such thing, as a phrase like `privileged in task "web"`. A `sidecar_task` is among the tasks by now. */
export function hostAccessIn(groups: readonly TaskGroup[]): string | undefined {
  for (const group of groups) {
    for (const task of group.Tasks)
      for (const { cause } of [...ofTask(task), ...ofProxy(task, group)]) return `${cause} in task "${task.Name}"`;
  }
  return undefined;
}

/** Whatever its task's options say, the built-in proxy is confined, and is in its group's network. */
const ofProxy = (task: Task, group: TaskGroup): Access[] =>
  serviceProxiedBy(task, group) && !namespaceModeOf(group) ? [{ cause: "a gateway on the host's network" }] : [];

/** Every such thing, with what it names, as in `volumes /etc:/etc in task "web"`. */
export const allHostAccessIn = (tasks: readonly Task[]): string[] =>
  tasks.flatMap((task) =>
    [...ofTask(task)].map(({ cause, values = [] }) => {
      const named = values.flatMap(nameOf).join(', ');
      return `${cause}${named && ` ${named}`} in task "${task.Name}"`;
    }),
  );

function nameOf(value: unknown): string[] {
  const { source, host_path: device } = Object(value);
  return [source, device, value].filter((each) => typeof each === 'string').slice(0, 1);
}

interface Access {
  readonly cause: string;
  /** Those of an option that are at fault. */
  readonly values?: readonly unknown[];
}

function* ofTask({ Driver, Config, User, CSIPluginConfig, VolumeMounts, Artifacts }: Task): Generator<Access> {
  const isConfined = DRIVERS.get(Driver);
  if (!isConfined) return yield { cause: `driver "${Driver}"` };
  // A sandbox shares the host's users, and any of them could be the owner.
  if (isConfined === inSandbox && !['', 'nobody'].includes(User)) yield { cause: `user "${User}"` };
  // git and hg run with the owner's keys and logins.
  if (Artifacts?.some(({ GetterSource }) => !/^https?:\/\//.test(GetterSource)))
    yield { cause: 'an artifact from git or hg' };
  if (CSIPluginConfig) yield { cause: 'csi_plugin' };
  if (VolumeMounts?.some(({ PropagationMode }) => PropagationMode === 'bidirectional'))
    yield { cause: 'a bidirectional mount' };
  for (const [key, value] of Object.entries(Config ?? {})) {
    if (value === null || isConfined(key, value)) continue;
    yield { cause: key, values: Array.isArray(value) ? value.filter((item) => !isConfined(key, [item])) : [value] };
  }
}

type OptionTest = (key: string, value: unknown) => boolean;
type Limits<Config> = { readonly [Key in keyof Config]?: (value: Config[Key]) => boolean };

/** A `free` option may be anything. One with a limit must keep to it, and leave nothing to be filled in at run time. */
const options =
  <Config extends object>(kind: Kind<Config>, free: string, limits: Limits<Config>): OptionTest =>
  (key, value) => {
    if (free.split(/\s+/).includes(key)) return true;
    if (!Object.hasOwn(limits, key) || JSON.stringify(value).includes('${')) return false;
    const { value: config, problems } = readConfig(kind, { [key]: value });
    const name = key as keyof Config;
    return !problems.some(({ path }) => path[0] === key) && Boolean(limits[name]?.(config[name]));
  };

const among =
  (...words: readonly string[]) =>
  (word: string): boolean =>
    word === '' || words.includes(word);

const each =
  <Item>(isHarmless: (item: Item) => boolean) =>
  (items: readonly Item[]): boolean =>
    items.every(isHarmless);

const none = ({ length }: { readonly length: number }): boolean => length === 0;

/** No task can have this name, so no path can leave the task's folder and come back by it. */
const TASK_FOLDER = '/allocation/\0';

/** Not the task's folder itself: whoever can rename `local` there can leave a link for the next start to mount. */
function isOwnPath(path: string): boolean {
  const whole = posix.join(TASK_FOLDER, path, '.');
  const isInside = whole.startsWith(`${TASK_FOLDER}/`) || `${whole}/`.startsWith('/allocation/alloc/');
  return isInside && !posix.isAbsolute(path) && !path.includes('\0');
}

function isOwnVolume(volume: string): boolean {
  const [source = '', , ...modes] = volume.split(':');
  return isOwnPath(source) && modes.flatMap((mode) => mode.split(',')).every(among('ro', 'rw', 'z', 'Z'));
}

/** A volume with a name belongs to the whole engine, and a volume driver can bind any path. */
function isOwnMount({ type, source, bind_options: bind, volume_options: volume }: DockerMount): boolean {
  if (type === 'bind') return isOwnPath(source) && among('private', 'rprivate')(bind?.propagation ?? '');
  return among('volume', 'tmpfs')(type) && source === '' && !volume?.driver_config;
}

/** What every container has anyway. */
const USUAL_CAPABILITIES =
  `audit_write chown dac_override fowner fsetid kill mknod net_bind_service setfcap setgid setpcap
  setuid sys_chroot`.split(/\s+/);

/** The others have the engine open files and sockets of the job's choosing. */
const isOwnLog = among('json-file', 'local', 'journald', 'none', 'nomad');

/** A network's name or id can stand for the host's, or for one of the owner's. */
const isOwnNetwork = among('bridge', 'default', 'none');

const FREE_IN_CONTAINER = `image_pull_timeout force_pull auth auth_soft_fail command args entrypoint init tty labels ports
  port_map hostname ipv4_address ipv6_address extra_hosts readonly_rootfs cpu_hard_limit cpu_cfs_period pids_limit shm_size
  ulimit sysctl cap_drop`;

const LIMITED_IN_CONTAINER = {
  privileged: (isPrivileged: boolean) => !isPrivileged,
  cap_add: each((name: string) => USUAL_CAPABILITIES.includes(name.toLowerCase().replace(/^cap_/, ''))),
  security_opt: each((option: string) => /^no-new-privileges([=:]true)?$/.test(option)),
  volumes: each(isOwnVolume),
  devices: none,
  ipc_mode: among('private', 'shareable', 'none'),
  oom_score_adj: (score: number) => score >= 0,
};

const inDocker = options(
  dockerConfig,
  `${FREE_IN_CONTAINER} image work_dir interactive healthchecks container_exists_attempts network_aliases mac_address
  advertise_ipv6_address dns_servers dns_search_domains dns_options storage_opt cpuset_cpus memory_hard_limit group_add`,
  {
    ...LIMITED_IN_CONTAINER,
    load: (path) => !posix.isAbsolute(path) && isOwnPath(`local/${path}`),
    logging: (logging) => isOwnLog(logging?.type || logging?.driver || ''),
    network_mode: isOwnNetwork,
    mount: each(isOwnMount),
    mounts: each(isOwnMount),
    volume_driver: none,
    runtime: among('runc', 'crun'),
    cgroupns: among('private'),
    pid_mode: none,
    uts_mode: none,
    userns_mode: none,
  },
);

const inPodmanButForImage = options(
  podmanConfig,
  `${FREE_IN_CONTAINER} arch os variant working_dir tmpfs memory_reservation memory_swap memory_swappiness`,
  {
    ...LIMITED_IN_CONTAINER,
    logging: (logging) => isOwnLog(logging?.driver ?? '') && !logging?.options.path,
    network_mode: (mode) => isOwnNetwork(mode) || mode === 'slirp4netns' || mode.startsWith('task:'),
    userns: among('auto'),
    selinux_opts: none,
    apparmor_profile: none,
  },
);

/** Podman's `image` can name a file. What is filled in at run time must come too late to make it one. */
function isOwnImage(image: string): boolean {
  const [, archive] = /^(?:oci|docker)-archive:(.*)/s.exec(image) ?? [];
  return archive === undefined ? !/^[\w-]*\$\{/.test(image) : !archive.includes('${') && isOwnPath(archive);
}

const inPodman: OptionTest = (key, value) =>
  key === 'image' ? typeof value === 'string' && isOwnImage(value) : inPodmanButForImage(key, value);

const inSandbox = options(javaConfig, 'command args work_dir cap_drop jar_path class class_path jvm_options', {
  pid_mode: among('private'),
  ipc_mode: among('private'),
  cap_add: each(among('net_bind_service')),
});

const DRIVERS: ReadonlyMap<string, OptionTest> = new Map([
  ['docker', inDocker],
  ['podman', inPodman],
  ['exec', inSandbox],
  ['java', inSandbox],
]);
