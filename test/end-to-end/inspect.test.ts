import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { cleanEnvironment, EXECUTABLE } from '../support/cli.ts';
import { shellTask, useCluster } from '../support/cluster.ts';
import { ourAgentTest } from '../support/pairing.ts';
import { inTerminal } from '../support/terminal.ts';

const cluster = useCluster({ nodes: 2 });

const batch = (id, tasks) => `job "${id}" {
  type = "batch"
  group "g" {
    restart { attempts = 0 }
    reschedule { attempts = 0 }
    ${tasks}
  }
}`;

const service = (name, tags) => `service {
  name     = "${name}"
  provider = "nomad"
  port     = "http"
  tags     = ${JSON.stringify(tags)}
}`;

const WEB = `job "web" {
  group "app" {
    count = 3
    network {
      port "http" {}
    }
    ${service('web', ['slot-${NOMAD_ALLOC_INDEX}', 'public'])}
    ${service('admin', ['private'])}
    ${shellTask('server', 'echo "I am $NOMAD_ALLOC_INDEX"; exec sleep 600')}
  }
}`;

/** Every byte value, in more frames than one, and no newline at the end. */
const BYTES = Buffer.from(Array.from({ length: 300_000 }, (_, at) => (at * 7) % 256));

/** Runs a command that a message suggests, as a shell would. */
async function paste(line) {
  const script = `nomadish() { "${process.execPath}" "${EXECUTABLE}" "$@"; }; ${line}`;
  return (await promisify(execFile)('sh', ['-c', script], { env: { ...cleanEnvironment(), ...cluster.options.env } }))
    .stdout;
}

const lastLine = (text) => text.trimEnd().split('\n').at(-1);

let web;
beforeAll(async () => {
  writeFileSync(join(cluster.folder, 'bytes'), BYTES);
  const lines = `seq 30; head -c 100000 /dev/zero | tr '\\0' x; echo; echo end`;
  await Promise.all([
    cluster.submit(WEB),
    cluster.submit(batch('db', shellTask('t', 'echo oops >&2; exit 7'))),
    cluster.submit(batch('writer', shellTask('bytes', `cat ${cluster.folder}/bytes`) + shellTask('lines', lines))),
    cluster.submit(batch('absent', shellTask('t', '').replace('/bin/sh', '/no/such/program'))),
  ]);
  await vi.waitFor(async () => {
    const all = (await cluster.api.get('/v1/allocations')).sort((a, b) => a.Name.localeCompare(b.Name));
    expect(all.map(({ ClientStatus }) => ClientStatus).join()).toBe('failed,failed,running,running,running,complete');
    expect(await cluster.api.get('/v1/service/web')).toHaveLength(3);
    web = all.filter(({ JobID }) => JobID === 'web');
  }, 60_000);
});

describe('alloc status', () => {
  ourAgentTest('shows addresses, live use and events, for a prefix of odd length', async () => {
    const status = await cluster.ok('alloc', 'status', '-stats', '-verbose', web[1].ID.slice(0, 7));
    expect(status).toMatch(/^Name += web\.app\[1]$/m);
    expect(status).toMatch(/^\*http +yes +[\d.]+:\d+$/m);
    expect(status).toMatch(/^\d+\/10 MHz +[\d.]+ [KM]iB\/32 MiB/m);
    expect(status).toMatch(/Started +Task started by client/);
    expect(status).toMatch(/Memory Stats\n.*RSS[\s\S]*Placement Metrics\n[\s\S]*final score/);
  });

  test('takes a name, and lists the choices for one that is ambiguous', async () => {
    expect(JSON.parse(await cluster.ok('alloc', 'status', '-json', 'web.app[2]')).ID).toBe(web[2].ID);
    const { code, stderr } = await cluster.cli('alloc', 'status', 'web');
    expect(code).toBe(1);
    for (const { ID, Name } of web) expect(stderr).toContain(`${ID.slice(0, 8)}  ${Name}`);
  });

  test('ends a failure with its cause, and with a command that shows the logs', async () => {
    const status = await cluster.ok('alloc', 'status', 'db');
    expect(status).toContain('Task "t" failed: Exit Code: 7');
    expect(await paste(lastLine(status).replace('See its logs with: ', ''))).toBe('oops\n');
  });
});

describe('alloc logs', () => {
  test('is exact to the byte', async () => {
    const hash = (command) => paste(`${command} | cksum`);
    expect(await hash('nomadish alloc logs writer bytes')).toBe(await hash(`cat ${cluster.folder}/bytes`));
  });

  test.each([
    [['-tail', '-n', '3'], `30\n${'x'.repeat(100_000)}\nend\n`],
    [['-tail', '-n', '0'], ''],
    [['-c', '3'], 'nd\n'],
    [['-f', '-stdout', '-n', '1'], 'end\n'],
    [['-f', '-stdout', '-c', '0'], ''],
  ])('starts near the end with %j', async (flags, expected) => {
    expect(await cluster.ok('alloc', 'logs', ...flags, '-task', 'lines', '-job', 'wri')).toBe(expected);
  });

  test('waits for a task to start, and follows both streams until it ends', async () => {
    // A replacement does not start until its predecessor has ended.
    const stubborn = shellTask(
      't',
      `trap '' INT TERM; echo deaf; ${cluster.untilFile('start')}`,
      'kill_timeout = "30s"',
    );
    await cluster.submit(batch('slow', stubborn));
    await expect.poll(async () => (await cluster.cli('alloc', 'logs', 'slow')).stdout).toBe('deaf\n');
    await cluster.submit(batch('slow', shellTask('t', `echo first; ${cluster.untilFile('end')}; echo second >&2`)));
    await expect.poll(async () => (await cluster.cli('alloc', 'logs', 'slow', 't')).stderr).toContain('Add -f to wait');
    const terminal = inTerminal(['alloc', 'logs', '-f', '-verbose', 'slow', 't'], cluster.options);
    await terminal.shows('Reading task "t"');
    cluster.file('', 'start');
    await terminal.shows('first');
    cluster.file('', 'end');
    expect(await terminal.exited).toBe(0);
    expect(terminal.screen).toMatch(/\nfirst\nsecond$/);
  });
});

describe('node status', () => {
  test('lists, with the columns that are asked for', async () => {
    const list = await cluster.ok('node', 'status', '-os', '-allocs');
    expect(list).toMatch(
      /^ID +Node Pool +DC +Name +Class +OS +Drain +Eligibility +Status +Running Allocs\n.*node1.*\n.*node2/,
    );
    expect([...list.matchAll(/ready +(\d+)$/gm)].reduce((sum, [, count]) => sum + Number(count), 0)).toBe(3);
  });

  test('filters', async () => {
    const { ID } = JSON.parse(await cluster.ok('node', 'status', '-json', 'node2'));
    expect(await cluster.ok('node', 'status', '-quiet', '-filter', 'Name == "node2"')).toBe(`${ID}\n`);
  });

  ourAgentTest('shows one node, and why a driver is missing', async () => {
    const status = await cluster.ok('node', 'status', web[0].NodeName);
    expect(status).toMatch(/^docker +undetected +.*no-engine/m);
    expect(status).toMatch(/Allocated Resources[\s\S]*Allocation Resource Utilization[\s\S]*Host Resource Utilization/);
    expect(status).toContain(web[0].ID.slice(0, 8));
    expect(await cluster.ok('node', 'status', '-self', '-short')).toMatch(/^Name += node1$/m);
  });
});

describe('service', () => {
  test('info keeps its filter from page to page', async () => {
    const first = await cluster.ok('service', 'info', '-filter', '"slot-1" not in Tags', '-per-page', '1', 'web');
    const second = await paste(lastLine(first));
    expect([first, second].map((page) => page.match(/\[(slot-\d),public]/)[1]).sort()).toEqual(['slot-0', 'slot-2']);
    expect(second).not.toContain('paginated');
  });

  test('delete names the registrations that there are, when it is given none of them', async () => {
    const { code, stderr } = await cluster.cli('service', 'delete', 'web', 'nope');
    expect([code, stderr.match(/_nomad-task-/g)?.length]).toEqual([1, 3]);
  });

  test('info never shows another service than the one named', async () => {
    const { code, stdout, stderr } = await cluster.cli('service', 'info', '-json', 'wet');
    expect([code, JSON.parse(stdout)]).toEqual([0, []]);
    expect(stderr).toContain('Did you mean "web"?');
  });

  test('list filters and pages', async () => {
    expect(await cluster.ok('service', 'list', '-filter', '"private" in Tags')).toBe(
      'Service Name  Tags\nadmin         [private]\n',
    );
    const first = await cluster.ok('service', 'list', '-per-page', '1');
    expect(first).toMatch(/^Service Name +Tags\nadmin .*\n\n/);
    expect(await paste(lastLine(first))).toMatch(/^Service Name +Tags\nweb +\[public,slot-0,slot-1,slot-2]\n$/);
  });
});

test('server members names the leader', async () => {
  expect(await cluster.ok('server', 'members')).toMatch(/^Name +Address +Port +Status +Leader .*\n.* alive +true /);
});

test.each([
  [['alloc', 'status', 'ffffffff-f'], 'No allocation matches "ffffffff-f".'],
  [['alloc', 'status', 'web.app[7]'], 'Did you mean "web.app['],
  [['alloc', 'status', ''], 'No allocation matches "".'],
  [['alloc', 'logs', 'writer'], 'Name one of: bytes, lines'],
  [['alloc', 'logs', 'writer', 'line'], 'Did you mean "lines"?'],
  [['alloc', 'logs', 'absent'], '/no/such/program'],
  [['node', 'status', 'nod1'], 'Did you mean "node1"?'],
  [['node', 'eligibility', 'node1'], 'either -enable or -disable'],
  [['node', 'drain', '-enable', '-deadline', 'soon', 'node1'], 'not "soon"'],
  [['node', 'drain', '-enable', '-disable', 'node1'], 'disable'],
  [['node', 'drain', '-enable'], 'Name a node'],
  [['service', 'info', '-filter', 'Tags ===', 'web'], 'The filter does not work: Tags ==='],
  [['service', 'list', '-filter', 'Nope == 1'], 'Nope'],
])('%j fails with its cause', async (words, cause) => {
  const { code, stdout, stderr } = await cluster.cli(...words);
  expect(stderr).toContain(cause);
  expect(stderr).not.toMatch(/^ +at /m);
  expect([code, stdout]).toEqual([1, '']);
});
