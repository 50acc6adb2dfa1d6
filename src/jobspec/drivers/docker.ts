import { MINUTE } from '../../base/time.ts';
import { bool, duration, integer, text } from '../kinds.ts';
import { blocks, decodeConfig, list, orElse, pairs, settings, single, type ValueOf } from './settings.ts';

const words = list(text);

const mount = settings({
  type: orElse(text, 'volume'),
  target: text,
  source: text,
  readonly: bool,
  bind_options: single(settings({ propagation: text })),
  tmpfs_options: single(settings({ size: integer, mode: integer })),
  volume_options: single(
    settings({
      no_copy: bool,
      labels: pairs(text),
      driver_config: single(settings({ name: text, options: pairs(text) })),
    }),
  ),
});

export const dockerConfig = settings(
  {
    image: text,
    image_pull_timeout: orElse(duration, 5 * MINUTE),
    force_pull: bool,
    load: text,
    auth: single(settings({ username: text, password: text, email: text, server_address: text })),
    auth_soft_fail: bool,

    command: text,
    args: words,
    entrypoint: words,
    work_dir: text,
    init: bool,
    interactive: bool,
    tty: bool,
    labels: pairs(text),
    logging: single(settings({ type: text, driver: text, config: pairs(text) })),
    healthchecks: single(settings({ disable: bool })),
    container_exists_attempts: integer,

    ports: words,
    port_map: pairs(integer),
    network_mode: text,
    network_aliases: words,
    hostname: text,
    ipv4_address: text,
    ipv6_address: text,
    advertise_ipv6_address: bool,
    mac_address: text,
    dns_servers: words,
    dns_search_domains: words,
    dns_options: words,
    extra_hosts: words,

    volumes: words,
    volume_driver: text,
    mount: blocks(mount),
    /** An older way to write `mount`. */
    mounts: blocks(mount),
    devices: blocks(settings({ host_path: text, container_path: text, cgroup_permissions: text }, ['host_path'])),
    readonly_rootfs: bool,
    storage_opt: pairs(text),

    cpuset_cpus: text,
    cpu_hard_limit: bool,
    cpu_cfs_period: orElse(integer, 100_000),
    memory_hard_limit: integer,
    oom_score_adj: integer,
    pids_limit: integer,
    shm_size: integer,
    ulimit: pairs(text),
    sysctl: pairs(text),

    privileged: bool,
    cap_add: words,
    cap_drop: words,
    group_add: words,
    security_opt: words,
    runtime: text,
    isolation: text,
    cgroupns: text,
    ipc_mode: text,
    pid_mode: text,
    uts_mode: text,
    userns_mode: text,
  },
  ['image'],
);

/** Keys are as in a job file. What is unset is empty, zero or false; a block that may be given once is null. */
export type DockerConfig = ValueOf<typeof dockerConfig>;
export type DockerMount = ValueOf<typeof mount>;

/** Takes a task's `Config` after interpolation. */
export const decodeDockerConfig = (config: unknown): DockerConfig => decodeConfig('docker', dockerConfig, config);
