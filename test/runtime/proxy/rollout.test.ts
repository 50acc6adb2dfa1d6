import { Agent } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import type { Destination, Target } from '../../../src/runtime/proxy/plan.ts';
import { ask, httpService, ingress, nobody, sidecar, startProxy, to, upstream } from './rig.ts';

/** Its sidecar is up first, as in an allocation. */
async function place(name: string) {
  const proxy = await startProxy(sidecar(to('web', await nobody())));
  const service = await httpService((asked, answer) => asked.resume().on('end', () => answer.end(name)));
  return { proxy, service, listen: () => proxy.follow(sidecar(to('web', service))) };
}

type Instance = Awaited<ReturnType<typeof place>>;

/** Callers that never pause, and what they were told. */
function load(front: Target, method: string, agent: Agent | false) {
  const answers: string[] = [];
  let isOn = true;
  const callers = Array.from({ length: 6 }, async () => {
    while (isOn) answers.push(await ask(front, { method, agent }).then(({ body }) => body, String));
  });
  const until = (isDone: (since: string[]) => boolean, from = answers.length) =>
    expect.poll(() => isDone(answers.slice(from)), { interval: 1, timeout: 20_000 }).toBe(true);
  async function stop() {
    isOn = false;
    await Promise.all(callers);
    return [...new Set(answers)].sort();
  }
  onTestFinished(async () => void (await stop()));
  return { until, stop };
}

const gateway = (destination: Destination) => ingress({ destination });

/** To its sidecar it refuses from now on, and finishes what it has accepted. */
const stopGently = async ({ proxy }: Instance) => proxy.follow(sidecar(to('web', await nobody())));

const kill = ({ service }: Instance) => service.kill();

test.each([
  { name: 'an upstream', front: upstream, method: 'POST', stop: stopGently },
  { name: 'a gateway', front: gateway, method: 'POST', stop: stopGently },
  { name: 'a gateway whose instances are killed', front: gateway, method: 'GET', stop: kill },
])('$name fails no $method in a rollout, though each plan is early or late', async ({ front, method, stop }) => {
  let old = await place('v0');
  await old.listen();
  const proxy = await startProxy(front(to('web', old.proxy)));
  const traffic = load(proxy, method, front === gateway && new Agent({ keepAlive: true }));
  await traffic.until((since) => since.includes('v0'));
  for (const name of ['v1', 'v2', 'v3']) {
    const next = await place(name);
    await proxy.follow(front(to('web', old.proxy, next.proxy)));
    await traffic.until((since) => since.length > 12);
    await stop(old);
    await next.listen();
    await traffic.until((since) => since.includes(name));
    await old.proxy.close(20_000);
    await traffic.until((since) => since.length > 12);
    await proxy.follow(front(to('web', next.proxy)));
    old = next;
  }
  expect(await traffic.stop()).toEqual(['v0', 'v1', 'v2', 'v3']);
});
