import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { coldCluster, shellTask, useCluster } from '../support/cluster.ts';
import { describeWithEngine, IMAGE } from '../support/docker-engine.ts';
import { inTerminal } from '../support/terminal.ts';

const hostVolume = (label: string, source: string, more = '') => `
  volume "${label}" {
    type   = "host"
    source = "${source}"
    ${more}
  }
`;

describe('on two nodes', () => {
  const cluster = useCluster({ nodes: 2 });
  const jobOf = (name: string, group: string) => `job "${name}" {
    group "g" {
      update { max_parallel = 0 }
      ${group}
    }
  }`;

  test('a missing volume is named with the command that makes it, in a run, an explanation and a drain', async () => {
    const job = cluster.file(jobOf('db', hostVolume('v', 'pg') + shellTask('t', 'exec sleep 1000')));
    const command = 'volume create -name pg -node node1';
    const refused = await cluster.cli('job', 'run', job);
    expect(refused.code).not.toBe(0);
    expect(refused.text).toContain('host volume "pg": wanted single-node-writer, found none');
    expect(refused.text).toContain(`nomadish cluster fit ${job}`);
    await cluster.ok('job', 'run', '-detach', job);
    expect((await cluster.cli('job', 'explain', 'db')).text).toContain(command);

    await cluster.ok(...command.split(' '));
    expect(await cluster.running('db')).toMatchObject([{ NodeName: 'node1' }]);
    expect((await cluster.cli('node', 'drain', '-dry-run', 'node1')).text).toContain(
      'volume create -name pg -node node2',
    );
    expect(await cluster.ok('volume', 'status', 'pg')).toMatch(/Node Name += node1.*Allocations\n.*running/s);
    expect((await cluster.cli('volume', 'delete', 'pg')).text).toMatch(/in use.*db\.g\[0\]/s);

    await cluster.api.delete('/v1/job/db');
    await cluster.running('db', 0);
    const terminal = inTerminal(['volume', 'delete', 'pg'], cluster.options);
    await terminal.answer('and all its data on the local cluster?', 'n');
    expect(await terminal.exited).not.toBe(0);
    await cluster.ok('volume', 'delete', 'pg');
    expect(await cluster.api.get('/v1/volumes', { type: 'host' })).toEqual([]);
  });

  test("an explanation knows a volume's modes, and who writes to it", async () => {
    await cluster.ok('volume', 'create', '-name', 'sole', '-access-mode', 'single-node-single-writer');
    const asking = (name, more) => jobOf(name, hostVolume('v', 'sole', more) + shellTask('t', 'exec sleep 1000'));
    const mode = 'access_mode = "single-node-single-writer"';
    await cluster.submit(asking('holder', mode));
    await cluster.running('holder');
    expect((await cluster.cli('job', 'explain', cluster.file(asking('rival', mode)))).text).toMatch(
      /found another allocation\s+writing/,
    );
    expect((await cluster.cli('job', 'explain', cluster.file(asking('plain', '')))).text).toMatch(
      /found only\s+single-node-single-writer/,
    );
  });

  test('the file that volume init writes can be created', async () => {
    await cluster.ok('volume', 'init');
    expect(await cluster.ok('volume', 'create', 'volume.hcl')).toContain(`ready at ${cluster.home.volumesFolder}`);
    expect(await cluster.ok('node', 'status', 'node1')).toMatch(/Host Volumes += data/);
  });

  test('a disk follows an update and a drain, and its loss with a node is told', async () => {
    const version = (word: string) => {
      const script = `trap 'echo bye >> ../alloc/data/log; exit' INT TERM
        echo ${word} >> ../alloc/data/log; echo ${word} >> local/log; sleep 1000 & wait`;
      return jobOf('keeper', `ephemeral_disk { migrate = true }\n${shellTask('t', script)}`);
    };
    async function holds(data: string, local: string) {
      const files = async () => {
        const { ID } = (await cluster.allocations('keeper')).find(({ DesiredStatus }) => DesiredStatus === 'run') ?? {};
        const paths = ['alloc/data/log', 't/local/log'].map((path) =>
          join(cluster.home.allocationsFolder, `${ID}`, path),
        );
        return paths.map((path) => existsSync(path) && readFileSync(path, 'utf8').trim().replaceAll('\n', ' '));
      };
      await expect.poll(files).toEqual([data, local]);
      return (await cluster.running('keeper'))[0];
    }

    await cluster.submit(version('one'));
    const { NodeID: home } = await holds('one', 'one');
    await cluster.submit(version('two'));
    expect(await holds('one bye two', 'one two')).toMatchObject({ NodeID: home });

    await cluster.api.put(`/v1/node/${home}/drain`, { DrainSpec: { Deadline: -1 } });
    const { NodeID: away } = await holds('one bye two bye two', 'one two two');
    expect(away).not.toBe(home);

    await cluster.api.put(`/v1/node/${home}/drain`, { DrainSpec: null, MarkEligible: true });
    await cluster.ok('node', 'stop', away);
    await holds('two', 'two');
    expect(await cluster.ok('alloc', 'status', 'keeper')).toMatch(/Disk Not Carried Over.*is lost/s);
  });
});

describeWithEngine('volumes in containers', (engine) => {
  test('a container writes to a created volume, and only reads a configured one', async () => {
    const cluster = coldCluster({ under: engine.under, env: { DOCKER_HOST: engine.host } });
    const certificates = join(cluster.folder, 'certificates');
    for (const folder of [certificates, cluster.home.folder]) mkdirSync(folder, { recursive: true });
    writeFileSync(join(certificates, 'ca'), 'trusted\n');
    writeFileSync(
      cluster.home.configFile,
      `client {
      host_volume "certs" {
        path      = "${certificates}"
        read_only = true
      }
    }`,
    );
    await cluster.ok('volume', 'create', '-name', 'out');
    const script =
      'cp /certs/ca /t/copy; for each in /certs /view; do touch $each/new || echo $each >> /t/refused; done';
    await cluster.submit(`job "copy" {
      type = "batch"
      group "g" {
        ${hostVolume('certs', 'certs', 'read_only = true')}
        ${hostVolume('out', 'out')}
        task "t" {
          driver = "docker"
          config {
            image   = "${IMAGE}"
            command = "sh"
            args    = ["-c", "${script}"]
          }
          volume_mount {
            volume      = "certs"
            destination = "/certs"
          }
          volume_mount {
            volume      = "out"
            destination = "/\${NOMAD_TASK_NAME}"
          }
          volume_mount {
            volume      = "out"
            destination = "/view"
            read_only   = true
          }
        }
      }
    }`);
    await expect.poll(() => cluster.allocations('copy')).toMatchObject([{ ClientStatus: 'complete' }]);
    const { HostPath } = JSON.parse(await cluster.ok('volume', 'status', '-json', 'out'));
    expect(['copy', 'refused'].map((name) => readFileSync(join(HostPath, name), 'utf8'))).toEqual([
      'trusted\n',
      '/certs\n/view\n',
    ]);
  });
});
