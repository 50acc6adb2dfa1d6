import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { coldCluster } from '../support/cluster.ts';
import { describeWithEngine, IMAGE, run } from '../support/docker-engine.ts';

const EXAMPLE = [
  '-var',
  `image=${IMAGE}`,
  fileURLToPath(new URL('../../examples/three-tier.nomad.hcl', import.meta.url)),
];

describeWithEngine('the three-tier example', (engine) => {
  test('answers through its gateway, once the cluster is fitted and has what the templates wait for', async () => {
    const cluster = coldCluster({ under: engine.under, env: { DOCKER_HOST: engine.host, NOMAD_NAMESPACE: 'shop' } });
    const fitted = await cluster.ok('cluster', 'fit', '-yes', ...EXAMPLE);
    const commands = [...fitted.matchAll(/nomadish (var put .*)/g)].map(([, words]) => words.replace('VALUE', 'Hello'));
    expect(commands).toHaveLength(2);
    await Promise.all(commands.map((words) => cluster.ok(...words.split(' '))));

    const started = await cluster.ok('job', 'run', ...EXAMPLE);
    expect(started).toMatch(/shop-db +through Connect\n/);
    const [, gateway] = /shop-ingress +(\S+)/.exec(started);
    const ask = () => run(...engine.under, 'busybox', 'wget', '-qO-', '--header', 'Host: shop.example.com', gateway);
    expect(await ask()).toBe('Hello! In stock: 42\n');
    await cluster.ok('job', 'stop', '-no-shutdown-delay', 'shop');
  });
});
