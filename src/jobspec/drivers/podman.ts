import { MINUTE } from '../../base/time.ts';
import { bool, duration, integer, integerIn, type Kind, mismatch, text } from '../kinds.ts';
import { decodeConfig, list, orElse, pairs, settings, single, type ValueOf } from './settings.ts';

const words = list(text);

const wordOrWords: Kind<readonly string[]> = {
  ...words,
  read: (value, reading) => words.read(typeof value === 'string' ? [value] : value, reading),
};

/** In bytes. -1 is no limit. */
const size: Kind<number> = {
  form: 'scalar',
  zero: 0,
  read(value, reading) {
    const [, amount, unit = ''] = /^(-1$|\d+|^$)([kmg]?)b?$/.exec(String(value).toLowerCase()) ?? [];
    if (amount === undefined) return mismatch(reading, 'a size such as "100m"', value) ?? 0;
    return Number(amount) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit);
  },
};

export const podmanConfig = settings(
  {
    image: text,
    image_pull_timeout: orElse(duration, 5 * MINUTE),
    force_pull: bool,
    auth: single(settings({ username: text, password: text, tls_verify: orElse(bool, true) })),
    auth_soft_fail: bool,
    arch: text,
    os: text,
    variant: text,
    socket: text,

    command: text,
    args: words,
    entrypoint: wordOrWords,
    working_dir: text,
    init: bool,
    init_path: text,
    tty: bool,
    labels: pairs(text),
    logging: single(settings({ driver: text, options: pairs(text) })),

    ports: words,
    port_map: pairs(integer),
    network_mode: text,
    hostname: text,
    extra_hosts: words,
    ipv4_address: text,
    ipv6_address: text,
    static_ips: words,
    static_macs: words,

    volumes: words,
    tmpfs: words,
    devices: words,
    readonly_rootfs: bool,

    cpu_hard_limit: bool,
    cpu_cfs_period: orElse(integer, 100_000),
    memory_reservation: size,
    memory_swap: size,
    memory_swappiness: integerIn(0, 100),
    oom_score_adj: integer,
    pids_limit: integer,
    shm_size: size,
    ulimit: pairs(text),
    sysctl: pairs(text),

    privileged: bool,
    cap_add: words,
    cap_drop: words,
    security_opt: words,
    selinux_opts: words,
    apparmor_profile: text,
    ipc_mode: text,
    userns: text,
  },
  ['image'],
);

/** Keys are as in a job file. What is unset is empty, zero or false; a block that may be given once is null. */
export type PodmanConfig = ValueOf<typeof podmanConfig>;

/** Takes a task's `Config` after interpolation. */
export const decodePodmanConfig = (config: unknown): PodmanConfig => decodeConfig('podman', podmanConfig, config);
