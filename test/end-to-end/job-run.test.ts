import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { shellTask, useCluster } from '../support/cluster.ts';
import { listening } from '../support/ports.ts';
import { inTerminal, KEYS } from '../support/terminal.ts';

const cluster = useCluster();
const example = (name) => fileURLToPath(new URL(`../../examples/${name}.nomad.hcl`, import.meta.url));
const pagesIn = (text) => Promise.all(text.match(/http:\S+/g).map(async (url) => (await fetch(url)).text()));
const jobIds = async () => (await cluster.api.get('/v1/jobs')).map(({ ID }) => ID);

const jobFile = (id, body, type = 'service') =>
  cluster.file(`job "${id}" {
    type = "${type}"
    group "g" {
      ${body}
    }
  }`);
const sleeper = shellTask('t', 'exec sleep 600');
const tooBig = sleeper.replace('memory = 32', 'memory = 90000000');

describe('the web example', () => {
  const web = example('web');

  test('is planned without a change', async () => {
    const plan = await cluster.cli('job', 'plan', '-var', 'greeting=Good day', web);
    expect(plan.code).toBe(1);
    expect(plan.stdout).toContain('+ Job: "web"\n+ Task Group: "app" (2 create)');
    expect(plan.stdout).toContain("nomadish job run -check-index 0 -var 'greeting=Good day' ");
    expect(await jobIds()).toEqual([]);
  });

  test('runs with one line for each change, and answers at the addresses that it ends with', async () => {
    const output = await cluster.ok('job', 'run', '-check-index', '0', web);
    const changes = output.match(/(?<=^\d{4}-\S+ +)\S.*/gm);
    expect(new Set(changes).size).toBe(changes.length);
    expect(changes.at(-1)).toMatch(/Deployment \w{8} successful: 2 of 2 healthy/);
    expect((await pagesIn(output)).sort()).toEqual(['Hello from web.app[0]\n', 'Hello from web.app[1]\n']);
    expect(await cluster.ok('job', 'inspect', '-hcl', 'web')).toBe(readFileSync(web, 'utf8'));
  });

  test('is planned with exit code 0 when nothing would change', async () => {
    expect(await cluster.ok('job', 'plan', '-diff=false', web)).toMatch(/^Scheduler dry-run:\n- All tasks/);
  });

  test('is not updated with a stale check index', async () => {
    const result = await cluster.cli('job', 'run', '-check-index', '1', '-var', 'instances=3', web);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('it was not updated') });
    expect((await cluster.api.get('/v1/job/web')).Version).toBe(0);
  });

  test('is updated with live progress on a terminal', async () => {
    const terminal = inTerminal(['job', 'run', '-var', 'greeting=Bye', web], cluster.options);
    await terminal.wrote(/running: 1 of 2 healthy/);
    expect(await terminal.exited).toBe(0);
    expect(terminal.screen.match(/Deployment.*/g)).toEqual([expect.stringMatching(/successful: 2 of 2 healthy/)]);
    expect(await pagesIn(terminal.screen)).toEqual(Array(2).fill(expect.stringMatching(/^Bye from/)));
    expect(terminal.raw.lastIndexOf('\x1b[?25h')).toBeGreaterThan(terminal.raw.lastIndexOf('\x1b[?25l'));
  });
});

test('the file of job init runs as it is', async () => {
  await cluster.ok('job', 'init');
  expect(await pagesIn(await cluster.ok('job', 'run', 'example.nomad.hcl'))).toEqual(['Hello from nomadish\n']);
});

test('the batch example runs to its end, and only once', async () => {
  const run = () => cluster.ok('job', 'run', '-var', 'up_to=1', example('batch'));
  expect(await run()).toContain('Job "count" has started.');
  await expect.poll(() => cluster.allocations('count')).toMatchObject([{ ClientStatus: 'complete' }]);
  expect(await run()).toContain('has already run');
});

test('a batch job that does not fit exits with 2', async () => {
  const result = await cluster.cli('job', 'run', jobFile('huge', tooBig, 'batch'));
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Dimension "memory" exhausted on 1 nodes') });
});

test('a service that does not fit says that it waits, and goes on waiting after Ctrl-C', async () => {
  const terminal = inTerminal(['job', 'run', jobFile('hungry', tooBig)], cluster.options);
  await terminal.shows(/waiting for capacity.*Dimension "memory" exhausted/s);
  terminal.type(KEYS.interrupt);
  expect(await terminal.exited).toBe(130);
  expect(terminal.screen).toContain('Job "hungry" was submitted and goes on');
  expect(await cluster.ok('job', 'status', 'hungry')).toMatch(/Placement Failure\n.*\n.*\n.*"memory" exhausted/);
});

test.each(['service', 'batch'])('a missing binary ends the run of a %s job with its name', async (type) => {
  const result = await cluster.cli(
    'job',
    'run',
    jobFile(`no-${type}`, sleeper.replace('/bin/sh', '/no/such/binary'), type),
  );
  expect(result.code).toBe(1);
  expect(result.stderr).toMatch(/^Error: Task "t" of no-\w+\.g\[0] could not start: .*\/no\/such\/binary/);
  expect(await cluster.ok('job', 'status', `no-${type}`)).toMatch(/Task Failures\n.*\/no\/such\/binary/);
});

test('a crash is shown at once, and ends the run when its restarts are used up', async () => {
  const restart = 'restart {\nattempts = 1\ndelay = "1500ms"\nmode = "fail"\n}';
  const result = await cluster.cli(
    'job',
    'run',
    jobFile('crash', shellTask('t', 'echo no database >&2; exit 3', restart)),
  );
  expect(result.code).toBe(1);
  expect(result.stdout).toMatch(/exited with code 3\.\n +\| no database/);
  expect(result.stderr).toMatch(/^Error: Task "t" of crash\.g\[0] exited with code 3\.\n\| no database/);
});

test('a crash over a port that the job did not declare ends the run at once', async () => {
  const task = shellTask('t', 'echo "bind: address already in use" >&2; exit 1', 'restart { delay = "10m" }');
  const result = await cluster.cli('job', 'run', jobFile('undeclared', task));
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('| bind: address already in use') });
});

test('without Docker, a container job is refused and nothing is changed', async () => {
  const result = await cluster.cli('job', 'run', example('docker'));
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('The docker driver is not available: ') });
  expect(await jobIds()).not.toContain('site');
});

describe('a static port', () => {
  const on = (port, task) => `network {\nport "http" { static = ${port} }\n}\n${task}`;

  test('that another job holds is refused, and nothing is changed', async () => {
    await cluster.ok('job', 'run', '-detach', jobFile('first', on(18_471, sleeper)));
    await expect.poll(() => cluster.allocations('first')).toHaveLength(1);
    const result = await cluster.cli('job', 'run', jobFile('second', on(18_471, sleeper)));
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Port 18471 is taken') });
    expect(await jobIds()).not.toContain('second');
  });

  test('that another program holds ends the run', async () => {
    const { port } = await listening();
    const result = await cluster.cli('job', 'run', jobFile('late', on(port, sleeper)));
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(`:${port}) is already in use`) });
  });
});
