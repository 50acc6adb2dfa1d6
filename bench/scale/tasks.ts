import { setTimeout as sleep } from 'node:timers/promises';
import { route } from '../../src/client/api/api.ts';
import type { AllocationStub } from '../../src/model/allocations/allocation.ts';
import type { Deployment } from '../../src/model/jobs/deployment.ts';
import { median } from '../versus/measure.ts';
import { runSleepers, stopSleepers } from '../versus/workloads.ts';
import { type Case, counted } from './case.ts';
import { percentile, readsDuring } from './probe.ts';
import { eventually, Subject } from './subject.ts';

/** It takes in every timer of the agent's but its look at each task, which comes once in five minutes. */
const IDLE_MS = 35_000;
const ROUNDS_OF_FEW = 3;

export const tasks: Case = async function* (sized) {
  const [few, many] = [sized(100), sized(1000)];
  const timesOfFewMs: number[] = [];
  for (let round = 0; round < ROUNDS_OF_FEW; round++) {
    yield* Subject.for(async function* (agent) {
      timesOfFewMs.push((await startCrowd(agent, few)).tookMs);
      await stopSleepers(agent.api, 'crowd');
      if (round === ROUNDS_OF_FEW - 1) yield { what: `Start ${few} tasks`, value: median(timesOfFewMs), unit: 'ms' };
    });
  }

  yield* Subject.for(async function* (agent) {
    const { tookMs, cpuMs, readsMs } = await startCrowd(agent, many);
    yield { what: `Start ${counted(many)} tasks`, value: tookMs, unit: 'ms' };
    yield { what: "The agent's CPU time for that", value: cpuMs, unit: 'ms' };
    yield { what: 'The one against the other', value: tookMs / median(timesOfFewMs), unit: 'times', atMost: 15 };
    yield { what: 'Reads meanwhile, 99th percentile', value: percentile(readsMs, 0.99), unit: 'ms', atMost: 100 };

    const deployment = (): Promise<Deployment> => agent.api.get('/v1/job/crowd/deployment');
    await eventually('the rollout is over', async () => (await deployment()).Status === 'successful', 500);
    const beforeMs = agent.cpuMs();
    await sleep(IDLE_MS);
    yield { what: 'CPU once idle', value: (100 * (agent.cpuMs() - beforeMs)) / IDLE_MS, unit: '%', atMost: 2 };
    yield { what: 'Memory', value: agent.memoryMb(), unit: 'MB' };
    yield { what: 'Descriptors', value: agent.descriptors(), unit: '' };
    yield { what: 'inotify watches', value: agent.watches(), unit: '' };

    const began = performance.now();
    const stop = await readsDuring(agent.api, ['/v1/nodes'], stopSleepers(agent.api, 'crowd'));
    yield { what: 'Stop them', value: performance.now() - began, unit: 'ms' };
    yield { what: 'Reads meanwhile, 99th percentile', value: percentile(stop.readsMs, 0.99), unit: 'ms' };
  });
};

/** Beside one task that runs already, whose records are what is read. */
async function startCrowd(agent: Subject, count: number) {
  const { api, folder } = agent;
  await runSleepers(api, folder, 'bystander', 1);
  const [{ ID }] = await api.get<AllocationStub[]>('/v1/job/bystander/allocations');
  const paths = ['/v1/jobs', '/v1/nodes', '/v1/job/bystander/allocations', route`/v1/allocation/${ID}`];
  const beforeMs = agent.cpuMs();
  const { result, readsMs } = await readsDuring(api, paths, runSleepers(api, folder, 'crowd', count));
  return { tookMs: result.running - result.submitted, cpuMs: agent.cpuMs() - beforeMs, readsMs };
}
