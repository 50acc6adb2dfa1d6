import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { EXECUTABLE, runCli } from '../support/cli.ts';
import { shellTask, useCluster } from '../support/cluster.ts';
import { lacks } from '../support/skipping.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { inTerminal } from '../support/terminal.ts';

const cluster = useCluster();
const bin = join(cluster.folder, 'bin');
const env = { ...cluster.options.env, HOME: cluster.folder, PATH: `${bin}:${process.env.PATH}` };

beforeAll(async () => {
  mkdirSync(bin);
  symlinkSync(EXECUTABLE, join(bin, 'nomadish'));
  const chatter = shellTask('server', 'while :; do echo out; echo err >&2; sleep 0.1; done');
  const service = 'service {\n name = "web"\n provider = "nomad"\n }';
  const job = `job "web" {\n group "app" {\n count = 2\n update { min_healthy_time = "1ms" }\n ${service}\n ${chatter} }\n }`;
  await cluster.ok('run', cluster.file(job, 'website.nomad.hcl'));
});

describe.concurrent('short forms', () => {
  test.for([
    ['we', '{{(index . 0).Summary.JobID}}', 'web'],
    ['web.app[1]', '{{.Name}}', 'web.app[1]'],
    ['node1', '{{.Status}}', 'ready'],
  ])('status %s finds what bears the name', async ([word, template, printed], { expect }) => {
    expect(await cluster.ok('status', '-t', template, word)).toBe(`${printed}\n`);
  });

  test('status finds a record by the start of its id, and lists the choices of a name', async ({ expect }) => {
    const [{ EvalID }] = await cluster.allocations('web');
    expect(JSON.parse(await cluster.ok('status', '-json', EvalID.slice(0, 7))).ID).toBe(EvalID);
    expect((await cluster.cli('status', 'web.app')).stderr).toMatch(/matches 2 allocations:\n.*web\.app\[\d]/);
  });

  test("logs gives all of a group's, or one allocation's as they are", async ({ expect }) => {
    await expect.poll(() => cluster.ok('logs', '-n', '1', 'web.app', 'server')).toMatch(/^(.+ [|!] (out|err)\n){4}$/);
    expect(await cluster.ok('logs', '-n', '1', 'web.app[1]')).toBe('out\n');
  });

  test("service delete takes an allocation's name", async ({ expect }) => {
    await expect.poll(() => cluster.api.get('/v1/service/web')).toHaveLength(2);
    await cluster.ok('service', 'delete', 'web', 'web.app[1]');
    const first = (await cluster.allocations('web')).find(({ Name }) => Name === 'web.app[0]');
    expect(await cluster.api.get('/v1/service/web')).toMatchObject([{ AllocID: first.ID }]);
  });
});

test.concurrent.for([
  ['logs -f web', '| head -1', 0],
  ['logs -f -stderr web.app[0]', '| head -1', 0],
  ['logs -f web.app[0]', '2>&1 >/dev/null | head -1', 0],
  ['status', '| true', 0],
  ['-help', '| true', 0],
  ['status nothing', '2>&1 | true', 1],
  ['exec web.app[0] yes', '| head -1', 141],
] as const)('nomadish %s %s ends quietly, with %i', async ([words, pipe, code], { expect }) => {
  const under = ['bash', '-c', `set -o pipefail; "$@" ${pipe}`, 'bash'];
  expect(await runCli(words.split(' '), { ...cluster.options, under })).toMatchObject({ code, stderr: '' });
});

const SHELLS = {
  bash: ['bash --norc', 'eval "$(nomadish completion bash)"'],
  zsh: ['zsh -f', 'autoload compinit; compinit -D -u; eval "$(nomadish completion zsh)"'],
  fish: ['fish --no-config', 'nomadish completion fish | source; set fish_autosuggestion_enabled 0'],
};

for (const [shell, [start, setUp]] of Object.entries(SHELLS)) {
  test.skipIf(lacks(shell))(`Tab completes in ${shell}`, async () => {
    const terminal = inTerminal([], { cwd: cluster.folder, env, columns: 200, under: ['sh', '-c', `exec ${start}`] });
    terminal.type(`${setUp}; printf 'is %s\\n' ready\r`);
    await terminal.shows('is ready');
    terminal.type('nomadish pla\t--deta\t-namespace=def\t-var-file=webs\twebs\t');
    await terminal.shows(
      'nomadish plan --detailed-exitcode -namespace=default -var-file=website.nomad.hcl website.nomad',
    );
    terminal.type('\x15nomadish alloc logs web.app\\[1\ts\t');
    await terminal.shows(/nomadish alloc logs web\.app\\\[1\\] server$/m);
    terminal.type("\x15nomadish fs 'web.app[0\t");
    await terminal.shows("nomadish fs 'web.app[0]'");
  });
}

test('completion starts no cluster, and gives up on one that is silent', async () => {
  const folder = temporaryFolder();
  const socket = join(folder, 'silent');
  const silent = createServer().listen(socket);
  onTestFinished(() => void silent.close());
  const home = join(folder, 'home');
  const answers = await Promise.all(
    ['', `-address unix://${socket}`, '-address nonsense'].map((flags) =>
      runCli(['complete', '--', `nomadish stop ${flags} w`], { env: { NOMADISH_HOME: home } }),
    ),
  );
  expect(answers).toMatchObject(Array(3).fill({ code: 0, text: 'words\n' }));
  expect(existsSync(home)).toBe(false);
});
