import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import type { Platform, ProcessEntry } from './platform.ts';

const COLUMNS = ['-o', 'pid=,ppid=,pgid=,rss=,time=,stat=,lstart='];
const PS_OPTIONS = { encoding: 'utf8', env: { PATH: '/bin:/usr/bin', TZ: 'UTC' }, maxBuffer: 2 ** 26 } as const;

/** For macOS and other systems without /proc. All that it knows comes from `ps`. */
export function posixPlatform(): Platform {
  const readProcess = (pid: number): ProcessEntry | undefined =>
    parseTable(spawnSync('ps', [...COLUMNS, '-p', String(pid)], PS_OPTIONS).stdout ?? '')[0];
  return {
    bootId: String(readProcess(1)?.startedAt),
    hasManyLoopbacks: false,
    ownGroupPrefix: 'set -m;',
    ownGroupPrograms: [],
    process: readProcess,
    processes: async () => parseTable((await promisify(execFile)('ps', ['-A', ...COLUMNS], PS_OPTIONS)).stdout),
    environmentOf: () => [],
    attributes: () => ({}),
    allowedCores: () => undefined,
    volumeOf: () => undefined,
  };
}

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
