import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { messageOf } from '../../../base/errors.ts';
import { readText } from '../../files.ts';
import { isRoot } from '../../task/user.ts';

/** A cgroup's folder for each purpose that it can serve. In version 2 they are one folder. */
export interface Cgroups {
  readonly version: 1 | 2;
  readonly memory?: string | undefined;
  readonly cpu?: string | undefined;
  readonly cpuTime?: string | undefined;
}

/** Where tasks' cgroups are made, which is only ever beneath the agent's own. */
export interface CgroupSite extends Cgroups {
  /** Why `memory` or `cpu` is missing. */
  readonly obstacle: string;
}

/** In version 2, a cgroup that hands controllers down can hold no process, so the agent moves to this child of it. */
const AGENT_LEAF = 'nomadish-agent';

const wordsIn = (path: string): string[] => readText(path)?.match(/\S+/g) ?? [];

/** `self` is the agent's folder in /proc. Call it before the agent has children, since they would share its cgroup. */
export const findCgroupSite = (self = '/proc/self'): CgroupSite => siteOf(self, enable);

/** What `findCgroupSite` would find in this process, with nothing changed. */
export const foreseeCgroupSite = (self = '/proc/self'): CgroupSite => siteOf(self, () => {});

type Enable = (own: string, controllers: readonly string[]) => void;

function siteOf(self: string, enable: Enable): CgroupSite {
  const [memory, cpu, cpuTime] = ['memory', 'cpu', 'cpuacct'].map((controller) => ownCgroup(self, controller));
  if (memory || cpu) {
    const obstacle = "the agent's own cgroup is missing or not writable; in version 1 it usually takes root";
    return { version: 1, memory: ifWritable(memory), cpu: ifWritable(cpu), cpuTime: ifWritable(cpuTime), obstacle };
  }
  const own = ownCgroup(self, '');
  try {
    if (!own) throw new Error('no cgroup file system is mounted');
    return handDown(basename(own) === AGENT_LEAF ? dirname(own) : own, enable);
  } catch (error) {
    return { version: 2, obstacle: own ? `${messageOf(error)}; ${howToDelegate()}` : messageOf(error) };
  }
}

function howToDelegate(): string {
  const start = `systemd-run ${isRoot() ? '' : '--user '}--scope -p Delegate=yes nomadish agent`;
  return `to get them, stop the agent and run "${start}"`;
}

function handDown(own: string, enable: Enable): CgroupSite {
  if (!ifWritable(own)) throw new Error("the agent's own cgroup is not writable");
  const offered = wordsIn(join(own, 'cgroup.controllers')).filter((name) => name === 'memory' || name === 'cpu');
  if (offered.some((name) => !wordsIn(join(own, 'cgroup.subtree_control')).includes(name))) {
    if (mustVacate(own) && wordsIn(join(own, 'cgroup.procs')).some((pid) => Number(pid) !== process.pid)) {
      throw new Error('the agent shares its cgroup with other programs');
    }
    enable(own, offered);
  }
  const ifOffered = (name: 'memory' | 'cpu'): string | undefined => (offered.includes(name) ? own : undefined);
  const obstacle = "the agent's own cgroup was not given that controller";
  return { version: 2, memory: ifOffered('memory'), cpu: ifOffered('cpu'), cpuTime: own, obstacle };
}

/** Only the machine's root cgroup has no type, and only it may keep its processes. */
const mustVacate = (own: string): boolean => existsSync(join(own, 'cgroup.type'));

function enable(own: string, controllers: readonly string[]): void {
  if (mustVacate(own)) {
    mkdirSync(join(own, AGENT_LEAF), { recursive: true });
    writeFileSync(join(own, AGENT_LEAF, 'cgroup.procs'), String(process.pid));
  }
  writeFileSync(join(own, 'cgroup.subtree_control'), controllers.map((name) => `+${name}`).join(' '));
}

/** Version 2 has one hierarchy, which names no controller. See cgroups(7) and proc_pid_mountinfo(5). */
function ownCgroup(self: string, controller: string): string | undefined {
  const linesOf = (file: string): string[] => (readText(join(self, file)) ?? '').split('\n');
  const memberships = linesOf('cgroup').map((line) => /^\d+:([^:]*):(.*)/.exec(line));
  const path = memberships.find((fields) => fields?.[1]?.split(',').includes(controller))?.[2];
  if (path === undefined) return undefined;
  for (const line of linesOf('mountinfo')) {
    const [ofMount = [], [type, , options = ''] = []] = line.split(' - ').map((half) => half.split(' '));
    const [, , , root = '/', mountpoint = ''] = ofMount;
    const isIt = controller ? type === 'cgroup' && options.split(',').includes(controller) : type === 'cgroup2';
    if (isIt && !relative(root, path).startsWith('..')) return join(mountpoint, relative(root, path));
  }
  return undefined;
}

function ifWritable(folder: string | undefined): string | undefined {
  try {
    accessSync(folder ?? '', constants.W_OK);
    return folder;
  } catch {
    return undefined;
  }
}
