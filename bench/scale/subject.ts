import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { sumBy } from '../../src/base/collections.ts';
import type { Api } from '../../src/client/api/api.ts';
import { currentHome } from '../../src/client/local/home.ts';
import { agentStatus } from '../../src/client/local/local-cluster.ts';
import type { Home } from '../../src/model/cluster/home.ts';
import { makeFolder, removeFolder } from '../../test/support/temporary-folder.ts';
import { CONTESTANTS } from '../versus/contestants.ts';
import { aboutProcess } from '../versus/measure.ts';

const GIVE_UP_AFTER_MS = 600_000;
const MS_PER_TICK = 10;
/** V8 gives memory back only after a quiet while, and an idle connection is kept for a few seconds. */
export const QUIET_MS = 40_000;

/** An agent of our own, and what the kernel knows of it. */
export class Subject {
  readonly #cluster = CONTESTANTS.nomadish();
  /** For a case's own files. */
  readonly folder = makeFolder();
  readonly cli = this.#cluster.cli;
  api!: Api;
  home!: Home;
  #pid = 0;

  /** Hands an agent to a case, and leaves nothing behind. */
  static async *for<Item>(work: (agent: Subject) => AsyncGenerator<Item>): AsyncGenerator<Item> {
    const agent = new Subject();
    try {
      await agent.start();
      yield* work(agent);
    } finally {
      await agent.#cluster.stop();
      removeFolder(agent.folder);
    }
  }

  /** Gives how long it took, in milliseconds. */
  async start(): Promise<number> {
    const launched = performance.now();
    this.api = await this.#cluster.start();
    const tookMs = performance.now() - launched;
    this.home ??= currentHome(JSON.parse(await this.#printed('cluster', 'status', '-json')).Home);
    const status = await agentStatus(this.home);
    if (!status) throw new Error('The agent has ended.');
    this.#pid = status.Pid;
    return tookMs;
  }

  /** Ends the agent, and keeps its home. */
  async leave(): Promise<void> {
    process.kill(this.#pid, 'SIGTERM');
    await eventually('the agent has ended', () => aboutProcess(this.#pid, 'stat') === '');
  }

  /** Of all its threads, in user and system mode. See proc_pid_stat(5). */
  cpuMs(): number {
    const fields = aboutProcess(this.#pid, 'stat')
      .replace(/^.*\) /, '')
      .split(' ');
    return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
  }

  /** What is its own: pages of the program's files come and go as the kernel sees fit. */
  memoryMb(): number {
    return Number(/^RssAnon:\s+(\d+) kB/m.exec(aboutProcess(this.#pid, 'status'))?.[1]) / 1024;
  }

  descriptors(): number {
    return readdirSync(`/proc/${this.#pid}/fd`).length;
  }

  watches(): number {
    const watchesOf = (descriptor: string): number =>
      aboutProcess(this.#pid, `fdinfo/${descriptor}`).match(/^inotify wd:/gm)?.length ?? 0;
    return sumBy(readdirSync(`/proc/${this.#pid}/fdinfo`), watchesOf);
  }

  async #printed(...words: string[]): Promise<string> {
    return ((await this.cli(...words)) as { stdout: string }).stdout;
  }
}

export async function eventually(what: string, isSo: () => unknown, everyMs = 20): Promise<void> {
  const deadline = performance.now() + GIVE_UP_AFTER_MS;
  while (!(await isSo())) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await sleep(everyMs);
  }
}
