import { execFile, spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { promisify } from 'node:util';
import type { Cores, Platform, ProcessEntry } from './platform.ts';

/** One option for each, since BSD's `ps` may take all that follows a `=` for a heading. */
const COLUMNS = ['pid', 'ppid', 'pgid', 'rss', 'time', 'stat', 'lstart'].flatMap((name) => ['-o', `${name}=`]);
const PS_OPTIONS = { encoding: 'utf8', env: { PATH: '/bin:/usr/bin', TZ: 'UTC' }, maxBuffer: 2 ** 26 } as const;
/** Far less than a machine takes to use a pid again. `ps` gives whole seconds. */
const MOMENTS_MS = 2000;

/** macOS has Perl, and no `setsid`. A shell's `set -m` is no substitute: dash ignores it without a terminal. */
const IN_OWN_GROUP = `perl -e 'setpgrp; exec { $ARGV[0] } @ARGV; die "$ARGV[0]: $!\\n"' --`;

/** For macOS and other systems without /proc. All that it knows of processes comes from `ps`. */
export function posixPlatform(): Platform {
  const readProcess = (pid: number): ProcessEntry | undefined =>
    parseTable(spawnSync('ps', [...COLUMNS, '-p', String(pid)], PS_OPTIONS).stdout ?? '')[0];
  let bootId: string | undefined;
  return {
    isLinux: false,
    stateFolderInHome: process.platform === 'darwin' ? 'Library/Application Support' : undefined,
    // Every command opens the platform, and only an agent needs this.
    get bootId() {
      bootId ??= String(readProcess(1)?.startedAt);
      return bootId;
    },
    hasManyLoopbacks: false,
    ownGroupPrefix: IN_OWN_GROUP,
    ownGroupPrograms: ['perl'],
    process: readProcess,
    processes: async () => parseTable((await promisify(execFile)('ps', ['-A', ...COLUMNS], PS_OPTIONS)).stdout),
    environmentOf: () => [],
    startedWith: (earlier, later) => Math.abs(later.startedAt - earlier.startedAt) <= MOMENTS_MS,
    cgroupsOf: () => '',
    innermostPidOf: () => undefined,
    networkNamespaceOf: () => undefined,
    pathOfOpenFolder: () => undefined,
    attributes: () => ({}),
    allowedCores: () => undefined,
    openFileLimit: () => Number(spawnSync('/bin/sh', ['-c', 'ulimit -n'], PS_OPTIONS).stdout) || Infinity,
    coreTimes,
    mountTable: () => [],
    volumeOf: () => undefined,
  };
}

const coreTimes = (): Cores =>
  new Map(
    cpus().map(({ times: { user, nice, sys, irq, idle } }, index) => [
      `cpu${index}`,
      { user: user + nice, system: sys + irq, idle },
    ]),
  );

function parseTable(text: string): ProcessEntry[] {
  return text.split('\n').flatMap((line) => {
    const [pid, parentPid, group, residentKb, cpuTime = '', state = 'Z', ...started] = line.trim().split(/\s+/);
    if (state.startsWith('Z')) return [];
    return {
      pid: Number(pid),
      parentPid: Number(parentPid),
      leaderPid: Number(group),
      startedAt: Date.parse(`${started.join(' ')} UTC`),
      userCpuMs: parseCpuSeconds(cpuTime) * 1000,
      systemCpuMs: 0,
      residentBytes: Number(residentKb) * 1024,
    };
  });
}

/** `[days-][hours:]minutes:seconds` */
function parseCpuSeconds(text: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = text.split(/[-:]/).map(Number).reverse();
  return seconds + 60 * (minutes + 60 * (hours + 24 * days));
}
