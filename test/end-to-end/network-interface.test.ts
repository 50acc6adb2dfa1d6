import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { coldCluster, shellTask } from '../support/cluster.ts';

const TWO_INTERFACES = [
  'link set lo up',
  'link add veth1 type veth',
  'addr add 10.77.0.1/24 dev veth0',
  'addr add 10.77.1.1/24 dev veth1',
  'link set veth0 up',
  'link set veth1 up',
]
  .map((words) => `busybox ip ${words}`)
  .join(' && ');

const webOnPort8080 = (name: string) => `job "${name}" {
  group "app" {
    network {
      mbits = 1000
      port "http" { static = 8080 }
    }
    ${shellTask('t', `echo ${name} > index.html; exec busybox httpd -f -p $NOMAD_ADDR_http`, 'kill_timeout = "10ms"')}
  }
}`;

test('after network_interface changes, a new job takes the port that an old one holds on the old address', async ({
  skip,
}) => {
  if (spawnSync('unshare', ['--net', 'sh', '-c', TWO_INTERFACES]).status !== 0)
    skip('it needs root, busybox, and a network namespace with two interfaces');
  const holder = spawn('unshare', ['--net', 'sh', '-c', `${TWO_INTERFACES} && echo && exec cat`]);
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, 'data');
  const namespace = `--net=/proc/${holder.pid}/ns/net`;
  const cluster = coldCluster({ under: ['nsenter', namespace] });
  const page = (address: string) =>
    expect.poll(() =>
      String(spawnSync('nsenter', [namespace, 'busybox', 'wget', '-qO-', `http://${address}:8080`]).stdout),
    );
  async function restartOn(device: string) {
    await cluster.crash();
    writeFileSync(join(cluster.home.folder, 'agent.hcl'), `client { network_interface = "${device}" }`);
    await cluster.ok('cluster', 'up');
  }

  await cluster.ok('cluster', 'up');
  await restartOn('veth0');
  await cluster.submit(webOnPort8080('old'));
  await page('10.77.0.1').toBe('old\n');

  await restartOn('veth1');
  const submitted = await cluster.cli('job', 'run', '-detach', cluster.file(webOnPort8080('new')));
  expect(submitted).toMatchObject({ code: 0, text: expect.stringContaining('mbits has been deprecated') });
  await page('10.77.1.1').toBe('new\n');
  await page('10.77.0.1').toBe('old\n');
  expect(await cluster.ok('node', 'status', 'node1')).toMatch(/old address 10\.77\.0\.1 .*: old\.app\[0] \(\w{8}\)\n/);
});
