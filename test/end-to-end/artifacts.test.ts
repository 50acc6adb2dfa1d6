import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { gitIn, serve, serveGit, tarOf, writeFiles } from '../runtime/support/artifact-servers.ts';
import { shellTask, TestCluster } from '../support/cluster.ts';
import { lacks } from '../support/skipping.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const cluster = new TestCluster();
beforeAll(async () => {
  mkdirSync(cluster.home.folder);
  writeFileSync(join(cluster.home.folder, 'agent.hcl'), 'client {\nartifact { http_max_size = "1KB" }\n}');
  await cluster.ok('cluster', 'up');
});
afterAll(() => cluster.destroy());

const jobOf = (id: string, script: string, task: string, attempts = 0) => `job "${id}" {
  type = "batch"
  group "g" {
    restart {
      attempts = ${attempts}
      delay    = "1ms"
      mode     = "fail"
    }
    reschedule { attempts = 0 }
    ${shellTask('t', script, task)}
  }
}`;

const artifact = (source: string, more = '') => `artifact {\nsource = "${source}"\n${more}\n}\n`;

/** Waits until the job's allocation has this status. */
async function outcomeOf(job: string, status: string) {
  await expect.poll(async () => (await cluster.allocations(job))[0]?.ClientStatus).toBe(status);
  const [{ ID, TaskStates }] = await cluster.allocations(job);
  const { Events } = TaskStates.t;
  return {
    types: Events.map(({ Type }) => Type),
    failures: Events.filter(({ Type }) => Type === 'Failed Artifact Download'),
    output: () => cluster.ok('alloc', 'logs', ID),
    files: () => readdirSync(cluster.folder, { recursive: true }).filter((path) => path.includes(ID)),
  };
}

test.skipIf(lacks('git'))('a task finds its archive and its repository, with variables filled in', async () => {
  const { url, requests } = await serve({
    '/both.tgz': gzipSync(await tarOf({ run: { text: 'cat "$@"', mode: 0o755 } })),
  });
  const repository = temporaryFolder();
  writeFiles(repository, { f: 'cloned' });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Add'], ['tag', 'v1']]) gitIn(repository)(...args);
  const git = await serveGit(repository);
  const artifacts = [
    artifact(`${url}/\${NOMAD_JOB_NAME}.tgz`, 'headers { X-Task = "${NOMAD_TASK_NAME}" }'),
    artifact(`git::${git.url}/.git`, 'destination = "${NOMAD_ALLOC_DIR}/app"\noptions { ref = "${TAG}" }'),
  ];
  await cluster.submit(jobOf('both', 'local/run ../alloc/app/f', `env { TAG = "v1" }\n${artifacts.join('')}`));
  const { types, output } = await outcomeOf('both', 'complete');
  expect(types).toEqual(['Received', 'Task Setup', 'Downloading Artifacts', 'Started', 'Terminated']);
  expect(await output()).toBe('cloned');
  expect(requests.map(({ method, headers }) => [method, headers['x-task']])).toEqual([['GET', 't']]);
});

test('a failure follows the restart policy, names the limit, hides credentials and leaves no part behind', async () => {
  const chunked = (_request, response) => response.write('x'.repeat(600), () => response.end('x'.repeat(600)));
  const { url, port, asked } = await serve({ '/small': 'fits', '/large': chunked });
  const artifacts = artifact(`${url}/small`) + artifact(`http://me:secret@127.0.0.1:${port}/large?token=secret`);
  await cluster.submit(jobOf('large', 'true', artifacts, 1));
  const { types, failures, files } = await outcomeOf('large', 'failed');
  const attempt = ['Downloading Artifacts', 'Failed Artifact Download'];
  expect(types.slice(2)).toEqual([...attempt, 'Restarting', ...attempt, 'Not Restarting']);
  expect(failures[0].DownloadError).toBe(
    `failed to download artifact "http://***@127.0.0.1:${port}/large?token=***": ` +
      "it exceeds this node's http_max_size of 1000 bytes, set in client { artifact {} }",
  );
  expect(asked()).toEqual(['GET /small', 'GET /large?token=secret', 'GET /large?token=secret']);
  expect(files().filter((path) => /local\/|scratch/.test(path))).toEqual([expect.stringMatching(/small$/)]);
});

test('what is finished is not fetched again, after a crash of the agent or of the task', async () => {
  let isStalled = true;
  const second = (_request, response) => (isStalled ? response.write('half') : response.end('whole'));
  const { url, asked } = await serve({ '/first': 'first ', '/second': second });
  const script = 'cat local/*; [ -e ran ] || { touch ran; printf " changed " >local/first; exit 1; }';
  await cluster.submit(jobOf('again', script, artifact(`${url}/first`) + artifact(`${url}/second`), 1));
  await expect.poll(asked).toHaveLength(2);
  await cluster.crash();
  isStalled = false;
  await cluster.ok('cluster', 'up');
  expect(await (await outcomeOf('again', 'complete')).output()).toBe('first whole changed whole');
  expect(asked()).toEqual(['GET /first', 'GET /second', 'GET /second']);
});

test('a stop gives up a download', async () => {
  const { url, requests } = await serve({ '/f': (_request, response) => response.write('half') });
  await cluster.submit(jobOf('stopped', 'true', artifact(`${url}/f`)));
  await expect.poll(() => requests).toHaveLength(1);
  await cluster.ok('job', 'stop', '-detach', 'stopped');
  const { failures, files } = await outcomeOf('stopped', 'complete');
  await expect.poll(() => requests[0].socket.destroyed).toBe(true);
  expect([failures, files().filter((path) => /local\/|scratch/.test(path))]).toEqual([[], []]);
});

test.runIf(process.geteuid() === 0)("chown gives the files to the task's user", async () => {
  const { url } = await serve({ '/given': '', '/kept': '' });
  const artifacts = artifact(`${url}/given`, 'chown = true') + artifact(`${url}/kept`);
  await cluster.submit(jobOf('owned', 'true', `user = "nobody"\n${artifacts}`));
  await expect.poll(async () => (await cluster.allocations('owned'))[0]?.ClientStatus).toMatch(/complete|failed/);
  const [{ ID }] = await cluster.allocations('owned');
  const paths = readdirSync(cluster.folder, { recursive: true }).filter((path) => path.includes(`${ID}/t/local/`));
  expect(paths.sort().map((path) => statSync(join(cluster.folder, path)).uid)).toEqual([65_534, 0]);
});

test('a job can ask for a node that allows its download', async () => {
  const planFor = (bytes: number) => {
    const constraint = `constraint {\nattribute = "\${attr.artifact.http_max_size}"\noperator = ">="\nvalue = ${bytes}\n}`;
    return cluster.cli('job', 'plan', cluster.file(jobOf('picky', 'true', constraint)));
  };
  expect((await planFor(999)).text).not.toContain('artifact.http_max_size} >=');
  expect((await planFor(1001)).text).toContain('artifact.http_max_size} >= 1001');
});

test('another scheme is refused by name', async () => {
  const { code, text } = await cluster.cli('job', 'validate', cluster.file(jobOf('s3', 'true', artifact('s3://b/f'))));
  expect([code, text]).toEqual([1, expect.stringContaining('"s3" sources are not supported')]);
});
