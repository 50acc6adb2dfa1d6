import { expect, test } from 'vitest';
import { coldCluster, shellTask, template } from '../support/cluster.ts';
import { describeWithEngine, IMAGE, run, TestEngine } from '../support/docker-engine.ts';

const job = (name: string, top: string, inTask = '') => `job "${name}" {
  ${top}
  group "app" {
    update { max_parallel = 0 }
    ${shellTask('t', 'exec sleep 1000', inTask)}
  }
}`;

const ON_WINDOWS = 'constraint {\nattribute = "${attr.kernel.name}"\nvalue = "windows"\n}';

test('a job from another site is refused with the way out, is fitted beside bad files, and runs', async () => {
  const cluster = coldCluster();
  const web = cluster.file(job('web', 'region = "eu"\nnamespace = "shop"\ndatacenters = ["east"]'));
  const waits = cluster.file(job('waits', '', template('{{ key "web/port" }}')));
  const foreign = cluster.file(job('foreign', `namespace = "office"\n${ON_WINDOWS}`));
  expect((await cluster.cli('job', 'plan', web)).stderr).toContain(`with: nomadish cluster fit ${web}`);
  expect((await cluster.cli('job', 'plan', foreign)).text).not.toContain('cluster fit');

  const unasked = await cluster.cli('cluster', 'fit', web);
  expect(unasked).toMatchObject({ code: 1, stderr: expect.stringContaining('Add -yes') });
  expect(await cluster.api.get('/v1/nodes')).toHaveLength(1);

  const { code, stdout, stderr } = await cluster.cli('cluster', 'fit', '-yes', 'absent.hcl', web, waits, foreign);
  expect([code, stderr]).toEqual([1, expect.stringContaining('absent.hcl')]);
  expect(stdout).toMatch(/\+ node +node2 +datacenter=east/);
  expect(stdout).toContain('nomadish var put consul/web/port value=VALUE');
  expect(stdout).toMatch(/"foreign".*cannot run here\n.*windows/);
  expect(stdout).toContain('Added 1 region, 1 namespace, 1 node. 2 of 3 jobs can be placed.');

  await cluster.ok('job', 'run', web);
  await cluster.api.put('/v1/var/consul/web/port', { Items: { value: '80' } });
  const again = await cluster.cli('cluster', 'fit', '-json', web, waits, foreign);
  expect(again.code).toBe(2);
  expect(JSON.parse(again.stdout)).toMatchObject({ Additions: [], Jobs: [{ Obstacles: [] }, { Awaited: [] }, {}] });

  const elsewhere = await cluster.cli('cluster', 'fit', '-address', `unix://${cluster.folder}/other.sock`, web);
  expect(elsewhere.stderr).toContain('works on the local cluster only');
});

/** Its subnet has room for the nodes' own addresses. */
class RoomyEngine extends TestEngine {
  override gateway = '198.18.0.1/16';
}

describeWithEngine(
  'as root, beside an engine',
  (engine) => {
    test('job run -fit gives each instance of a static port an address that the host and containers reach', async () => {
      const cluster = coldCluster({ under: engine.under, env: { DOCKER_HOST: engine.host } });
      const file = cluster.file(`job "web" {
        group "app" {
          count = 2
          update { max_parallel = 0 }
          network {
            mode = "bridge"
            port "http" { static = 8080 }
          }
          task "t" {
            driver       = "docker"
            kill_timeout = "10ms"
            config {
              image = "${IMAGE}"
              args  = ["sh", "-c", "echo \${node.unique.name} > /tmp/index.html; exec httpd -f -p 8080 -h /tmp"]
            }
          }
        }
      }`);
      await cluster.ok('job', 'run', '-fit', file);
      await expect.poll(() => engine.fetch('http://198.18.0.1:8080')).toBe('node1\n');
      await expect.poll(() => engine.fetch('http://198.18.252.2:8080')).toBe('node2\n');
      // One of the two is asking itself, which is what nomad.bridge.hairpin_mode promises.
      for (const { ID } of await cluster.running('web', 2)) {
        const [{ Id }] = await engine.containers(`t-${ID}`);
        expect(await engine.docker('exec', Id, 'wget', '-qO-', 'http://198.18.252.2:8080')).toBe('node2\n');
      }
      const routes = () => run(...engine.under, 'ip', 'route', 'show', 'table', 'local');
      expect(await routes()).toContain('198.18.252.0/22');
      await cluster.ok('cluster', 'down');
      expect(await routes()).not.toContain('198.18.252.0/22');
    });
  },
  1,
  RoomyEngine,
);
