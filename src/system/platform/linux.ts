import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { numbersIn } from '../../base/ranges.ts';
import { isWithin } from '../paths.ts';
import type { Cores, MountPoint, Platform, ProcessEntry, Volume } from './platform.ts';

/** The kernel counts CPU time for user space in hundredths of a second on every architecture. */
const MS_PER_TICK = 10;
const PROCESSES_PER_TURN = 200;

export function linuxPlatform(): Platform {
  const pageBytes = measurePageBytes();
  const readProcess = (pid: number): ProcessEntry | undefined => parseStat(read(`/proc/${pid}/stat`), pageBytes);
  const namesOpenFiles = existsSync('/proc/self/fd');
  return {
    isLinux: true,
    stateFolderInHome: undefined,
    bootId: read('/proc/sys/kernel/random/boot_id').trim(),
    hasManyLoopbacks: true,
    ownGroupPrefix: 'setsid',
    ownGroupPrograms: ['setsid'],
    process: readProcess,
    async processes() {
      const found: ProcessEntry[] = [];
      for (const [position, pid] of readdirSync('/proc').map(Number).filter(Number.isInteger).entries()) {
        if (position % PROCESSES_PER_TURN === PROCESSES_PER_TURN - 1) await nextTurn();
        const entry = readProcess(pid);
        if (entry) found.push(entry);
      }
      return found;
    },
    environmentOf: (pid) => read(`/proc/${pid}/environ`).split('\0'),
    startedWith: () => false,
    cgroupsOf: (pid) => read(`/proc/${pid}/cgroup`),
    innermostPidOf: (pid) => Number(/^NSpid:.*\s(\d+)$/m.exec(read(`/proc/${pid}/status`))?.[1]) || undefined,
    networkNamespaceOf: (pid) => `/proc/${pid}/ns/net`,
    pathOfOpenFolder: (descriptor) => (namesOpenFiles ? `/proc/self/fd/${descriptor}` : undefined),
    attributes,
    allowedCores,
    openFileLimit: () => Number(/^Max open files +(\d+)/m.exec(read('/proc/self/limits'))?.[1]) || Infinity,
    // Node's own figures leave out the time spent waiting for a disk, which would make a waiting core look busy.
    coreTimes: () => coreTimesIn(read('/proc/stat')),
    // An unreadable table must not pass for an empty one: what is mounted would be deleted.
    mountTable: () => parseMountTable(readFileSync('/proc/self/mountinfo', 'utf8')),
    volumeOf,
  };
}

/** Empty if it cannot be read: a process may end, or be another user's. */
function read(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** Node.js does not expose the page size, but the kernel gives one size both in pages and in kB. */
function measurePageBytes(): number {
  const pages = Number.parseInt(read('/proc/self/statm'), 10);
  const kilobytes = Number(/^VmSize:\s*(\d+)/m.exec(read('/proc/self/status'))?.[1]);
  return 1024 * 2 ** Math.round(Math.log2(kilobytes / pages)) || 4096;
}

/** See proc_pid_stat(5), which numbers the fields from 1. The second is a name that may hold anything. */
function parseStat(text: string, pageBytes: number): ProcessEntry | undefined {
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  const field = (number: number): number => Number(fields[number - 3]);
  // A process whose first thread has ended reads as a zombie while the others run on.
  const hasEnded = fields[0] === 'X' || (fields[0] === 'Z' && field(20) <= 1);
  if (text === '' || hasEnded) return undefined;
  return {
    pid: Number.parseInt(text, 10),
    parentPid: field(4),
    leaderPid: field(6),
    startedAt: field(22),
    userCpuMs: (field(14) + field(16)) * MS_PER_TICK,
    systemCpuMs: (field(15) + field(17)) * MS_PER_TICK,
    residentBytes: field(24) * pageBytes,
  };
}

function attributes(): Record<string, string> {
  const release = read('/etc/os-release');
  const entry = (key: string): string => new RegExp(`^${key}="?([^"\n]*)`, 'm').exec(release)?.[1] ?? '';
  const name = entry('ID');
  const maxKhz = Number(read('/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq'));
  const mhz = Math.floor(maxKhz / 1000 || Number(/^cpu MHz\s*: (.*)/m.exec(read('/proc/cpuinfo'))?.[1]));
  return {
    'os.name': name || 'linux',
    'os.version': (name === 'debian' && read('/etc/debian_version').trim()) || entry('VERSION_ID'),
    'os.cgroups.version': existsSync('/sys/fs/cgroup/cgroup.controllers') ? '2' : '1',
    ...(mhz > 0 && { 'cpu.frequency': String(mhz) }),
  };
}

function allowedCores(): number[] | undefined {
  const list = /^Cpus_allowed_list:(.+)/m.exec(read('/proc/self/status'))?.[1];
  // The list may take in cores that are not online.
  return list ? numbersIn(list).slice(0, availableParallelism()) : undefined;
}

/** Linux moves time between idle and iowait after the fact, so either can go backwards. Their sum is steadier. */
export const coreTimesIn = (stat: string): Cores =>
  new Map(
    [...stat.matchAll(/^(cpu\d+) +(.*)$/gm)].map(([, name = '', counters = '']) => {
      const [user = 0, nice = 0, system = 0, idle = 0, iowait = 0, irq = 0, softirq = 0, steal = 0] = counters
        .split(' ')
        .map(Number);
      return [name, { user: user + nice, system: system + irq + softirq, idle: idle + iowait + steal }];
    }),
  );

export const parseMountTable = (text: string): MountPoint[] =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [, , , , path = '', , ...rest] = line.split(' ');
      return {
        path: withoutOctalEscapes(path),
        isShared: rest.slice(0, rest.indexOf('-')).some((tag) => tag.startsWith('shared:')),
      };
    });

function volumeOf(path: string): Volume | undefined {
  let deepest: Volume | undefined;
  for (const line of read('/proc/self/mounts').trim().split('\n')) {
    const [device = '', mountpoint = ''] = line.split(' ').map(withoutOctalEscapes);
    if (isWithin(path, mountpoint) && mountpoint.length >= (deepest?.mountpoint.length ?? 1))
      deepest = { device, mountpoint };
  }
  return deepest;
}

const withoutOctalEscapes = (text: string): string =>
  text.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
