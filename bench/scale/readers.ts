import { once } from 'node:events';
import { Agent, get, type IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../../src/client/api/api.ts';
import type { AllocationStub } from '../../src/model/allocations/allocation.ts';
import { elapsedMs } from '../versus/measure.ts';
import { runSleepers } from '../versus/workloads.ts';
import { batchJob, runShortJobs, runToEnd } from './batch-jobs.ts';
import { type Case, counted } from './case.ts';
import { percentile, readsDuring } from './probe.ts';
import { QUIET_MS, Subject } from './subject.ts';

const JOBS = 40;
const FLOOD_MB = 200;
const SETTLE_MS = 1000;
const PROBED = ['/v1/nodes', '/v1/job/watched'];

export const readers: Case = (sized) =>
  Subject.for(async function* (agent) {
    const { api, folder } = agent;
    await runSleepers(api, folder, 'watched', 1);
    const timeJobs = (prefix: string) =>
      readsDuring(
        api,
        PROBED,
        elapsedMs(() => runShortJobs(api, prefix, JOBS, 1)),
      );
    await timeJobs('warm-up');
    const alone = await timeJobs('alone');
    yield { what: `One short job after another, each`, value: alone.result / JOBS, unit: 'ms' };

    const crowd = new Crowd(api);
    try {
      const count = sized(1000);
      const beforeMb = agent.memoryMb();
      const paths = await pathsAboutOneJob(api);
      for (let begun = 0; begun < count; begun++) await crowd.block(paths[begun % paths.length]);
      await sleep(SETTLE_MS);
      const grownMb = agent.memoryMb() - beforeMb;
      yield { what: `Memory for ${counted(count)} blocking queries`, value: grownMb, unit: 'MB', atMost: 50 };

      const beside = await timeJobs('beside');
      yield { what: 'Those jobs beside them', value: beside.result / alone.result, unit: 'times', atMost: 1.5 };
      yield { what: 'Reads meanwhile, 99th percentile', value: p99(beside), unit: 'ms', atMost: 100 };

      const woken = await readsDuring(
        api,
        PROBED,
        elapsedMs(() => Promise.all([crowd.answers(count), api.delete('/v1/job/watched')])),
      );
      yield { what: 'Answer them all, when their job stops', value: woken.result, unit: 'ms' };
      yield { what: 'Reads meanwhile, 99th percentile', value: p99(woken), unit: 'ms', atMost: 100 };
      crowd.leave();

      const floodMb = sized(FLOOD_MB);
      await runToEnd(api, batchJob('flood', `head -c ${floodMb * 2 ** 20} /dev/zero`, floodMb + 1));
      const [{ ID }] = await api.get<AllocationStub[]>('/v1/job/flood/allocations');
      const unstalledMb = agent.memoryMb();
      await crowd.stall(`/v1/client/fs/logs/${ID}?task=task&type=stdout&follow=true`);
      await crowd.stall('/v1/event/stream');
      await writeLargeEvents(api, floodMb);
      const stalled = await timeJobs('stalled');
      await sleep(QUIET_MS);
      const what = `stalled readers of ${floodMb} MB each of logs and events`;
      yield { what: `Memory for ${what}`, value: agent.memoryMb() - unstalledMb, unit: 'MB', atMost: 50 };
      yield { what: 'Those jobs beside them', value: stalled.result / alone.result, unit: 'times', atMost: 1.5 };
      yield { what: 'Reads meanwhile, 99th percentile', value: p99(stalled), unit: 'ms', atMost: 100 };
    } finally {
      crowd.leave();
    }
  });

const p99 = ({ readsMs }: { readsMs: number[] }): number => percentile(readsMs, 0.99);

async function pathsAboutOneJob(api: Api): Promise<string[]> {
  const [{ ID }] = await api.get<AllocationStub[]>('/v1/job/watched/allocations');
  const ofJob = ['', '/summary', '/allocations', '/evaluations'].map((part) => `/v1/job/watched${part}`);
  return [...ofJob, `/v1/allocation/${ID}`];
}

/** Far more than a connection buffers. Each is a version of one job, of which the store keeps only a few. */
async function writeLargeEvents(api: Api, totalMb: number): Promise<void> {
  const EVENT_KB = 100;
  for (let turn = 0; turn < (totalMb * 1024) / EVENT_KB; turn++) {
    const Meta = { padding: String(turn).padEnd(EVENT_KB * 1024) };
    await api.put('/v1/jobs', { Job: { ...batchJob('large'), ParameterizedJob: {}, Meta } });
  }
}

/** Readers, each on a connection of its own. They parse nothing, so that this process does not hold up its own probe. */
class Crowd {
  readonly #api: Api;
  readonly #connections = new Agent({ keepAlive: true, maxFreeSockets: Infinity });
  #answered = new Set<object>();
  #onAnswer = (): void => {};

  constructor(api: Api) {
    this.#api = api;
  }

  /** From now on one more reader asks, and asks again as soon as it has an answer. */
  async block(path: string): Promise<void> {
    const reader = {};
    const ask = async (index: unknown): Promise<unknown> => {
      const response = await this.#open(`${path}?index=${index}`);
      await once(response.resume(), 'end');
      return response.headers['x-nomad-index'];
    };
    const keepAsking = async (first: unknown): Promise<never> => {
      for (let index = first; ; this.#onAnswer()) {
        index = await ask(index);
        this.#answered.add(reader);
      }
    };
    // It ends when its connection is cut. One that ends sooner is missed by `answers`.
    keepAsking(await ask(0)).catch(() => {});
  }

  /** Resolves once so many readers have had another answer. */
  answers(count: number): Promise<void> {
    this.#answered = new Set();
    return new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error('Some blocking queries were never answered.')), 60_000).unref();
      this.#onAnswer = () => this.#answered.size >= count && resolve();
    });
  }

  /** Opens a stream, and never reads it. */
  async stall(path: string): Promise<void> {
    (await this.#open(path)).on('error', () => {});
  }

  leave(): void {
    this.#connections.destroy();
  }

  async #open(path: string): Promise<IncomingMessage> {
    const request = get({ ...this.#api.endpoint.options, path, agent: this.#connections });
    const [response] = await once(
      request.on('error', () => {}),
      'response',
    );
    if (response.statusCode !== 200) throw new Error(`${path} answered ${response.statusCode}.`);
    return response;
  }
}
