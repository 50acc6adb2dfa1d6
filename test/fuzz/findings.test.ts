// Each of these once crashed, hung or took all memory.

import { describe, expect, onTestFinished, test } from 'vitest';
import { compileFilter } from '../../src/filter/filter.ts';
import { positionAt } from '../../src/hcl/diagnostic.ts';
import { formatFile } from '../../src/hcl/format/format.ts';
import { readJobFile } from '../../src/jobspec/from-hcl.ts';
import { decodeJobJson } from '../../src/jobspec/from-json.ts';
import { quote } from '../../src/template/format/quote.ts';
import { render } from '../template/support.ts';
import { preparedCluster, requestOf } from './api/target.ts';
import { JOBS } from './api/valid-requests.ts';
import { check as checkTemplate } from './template.ts';

const VAST_PATTERN = `(${'a'.repeat(3000)}){1000}`;

const problemsOf = (expression: string) =>
  JSON.stringify(
    readJobFile({ name: 'a.hcl', text: `job "j" {\nregion = ${expression}\n}` }).diagnostics.map(
      ({ detail }) => detail,
    ),
  );

async function answerTo(signature: string, body: object) {
  const cluster = await preparedCluster();
  onTestFinished(() => cluster.rig.close());
  const answer = await cluster.send(requestOf([signature, body]));
  expect(cluster.rig.logged).toEqual([]);
  return { ...answer, cluster, rig: cluster.rig };
}

const TASK = { Name: 'main', Driver: 'raw_exec', Config: { command: 'never-run' } };
const groups = (length: number) => Array.from({ length }, (_, at) => ({ Name: `g${at}`, Tasks: [TASK] }));
const matching = (RTarget: string, LTarget = 'a') => ({ LTarget, Operand: 'regexp', RTarget });

const submit = (fields: object, group = {}) =>
  answerTo('PUT jobs', { Job: { ID: 'j', TaskGroups: [{ Name: 'app', Tasks: [TASK], ...group }], ...fields } });

describe('the API', () => {
  test('reads half of a surrogate pair as U+FFFD, and leaves pairs and backslashes alone', async () => {
    const { status, rig } = await submit({ ID: '\udc80\ud800😀\\ud800' });
    expect(status).toBe(200);
    expect(rig.allocations('\ufffd\ufffd😀\\ud800')).toHaveLength(1);
  });

  test.for([
    [{ TaskGroups: Array(100_001).fill({}) }, 'limit of 100000 objects'],
    [{ Datacenters: Array(1_000_001).fill(1) }, 'limit of 1000000 values'],
    [{ TaskGroups: Array(50_001).fill(null) }, 'limit of 50000 blocks'],
  ])('refuses a small body that would take much memory: %#', async ([fields, complaint]) => {
    expect((await submit(fields)).text).toContain(complaint);
  });

  test('lists only so many faults of a job', async () => {
    expect((await submit({ TaskGroups: Array(600).fill({}) })).text).toMatch(/\n\* and \d+ more$/);
  });

  test.for([
    ['PUT jobs', { Job: { ...JOBS[0], Priority: 70 }, EvalPriority: 2 ** 63 }],
    [`DELETE job/web?eval_priority=${'9'.repeat(400)}`],
  ])('refuses a priority that no job could have, and changes nothing: %#', async ([signature, body]) => {
    const { text, rig } = await answerTo(signature, body);
    expect(text).toBe('Eval priority must be between 1 and 100.');
    expect(rig.job('web')).toMatchObject({ Priority: 50, Stop: false });
  });

  test('refuses more canaries than a job may have allocations', async () => {
    expect((await submit({}, { Update: { Canary: 1e9 } })).text).toContain('total canary count');
  });

  test('does not count what is in a string', async () => {
    expect((await submit({ Meta: { a: `"${'{'.repeat(100_001)}` } })).status).toBe(200);
  });

  test('keeps only so many problems of a job, and warnings take no room from errors', () => {
    const unknown = Object.fromEntries(Array.from({ length: 1500 }, (_, at) => [`a${at}`, 1]));
    const { problems } = decodeJobJson({ ...unknown, Datacenters: Array(1500).fill(1) });
    expect(problems).toHaveLength(2000);
    expect(problems.at(-1).severity).toBe('error');
  });

  test('refuses a constraint whose pattern is vast', async () => {
    const { text } = await submit({ Constraints: [matching(VAST_PATTERN)] });
    expect(text).toContain('Regular expression is too large');
  });

  test('refuses patterns that are vast together, wherever in the job they are', async () => {
    const Constraints = Array(30).fill(matching('a{1000}'));
    expect((await submit({ Constraints })).status).toBe(200);
    const Affinities = Array(30).fill({ ...matching('a{1000}'), Weight: 1 });
    expect((await submit({ Constraints }, { Affinities })).text).toContain('patterns together');
  });

  test('takes an everyday pattern in hundreds of places', async () => {
    expect((await submit({ Constraints: Array(250).fill(matching('^[a-z0-9-]{1,63}$')) })).status).toBe(200);
  });

  test("refuses a volume's patterns that are vast together", async () => {
    const Volume = { Name: 'more', PluginID: 'mkdir', Constraints: Array(60).fill(matching('a{1000}')) };
    expect((await answerTo('PUT volume/host/create', { Volume })).text).toContain('patterns together');
  });

  test('refuses to match a pattern against a long text', async () => {
    const { text } = await submit({ Constraints: [matching('(a*){999}b', 'a'.repeat(1025))] });
    expect(text).toContain('attribute may have 1024 characters');
  });

  test('compares long sets, and what is nearly a long number', async () => {
    const set = Array.from({ length: 100_000 }, (_, at) => at).join();
    const { rig } = await submit({
      Constraints: [
        { LTarget: set, Operand: 'set_contains', RTarget: set },
        { LTarget: `${'1'.repeat(1_000_000)}x`, Operand: '<', RTarget: '2' },
      ],
    });
    expect(rig.allocations('j')).toHaveLength(1);
  });

  const meshedGroup = (length: number) => ({
    Name: 'g',
    Tasks: [TASK],
    Networks: [{ Mode: 'bridge' }],
    Services: Array.from({ length }, (_, at) => ({ Name: `s${at}`, Connect: { SidecarService: {} } })),
  });

  test.for([
    [{ TaskGroups: groups(1001) }, '1000 groups at most, not 1001'],
    [{ TaskGroups: groups(100), Datacenters: Array(50_000).fill('a') }, 'counted once for each group'],
    [{ TaskGroups: [{ Name: 'g', Tasks: Array(1001).fill(TASK) }] }, '1000 tasks at most, not 1001'],
    [{ TaskGroups: [meshedGroup(10_000)] }, '500 services at most, not 10000'],
  ])('refuses a job whose groups would keep the scheduler for long: %#', async ([fields, complaint]) => {
    expect((await submit(fields)).text).toContain(complaint);
  });

  test("lists a node's allocations, though with their jobs they are longer than a string can be", async () => {
    const Tasks = [{ ...TASK, Resources: { CPU: 1, MemoryMB: 10 } }];
    const { cluster } = await submit(
      {
        Meta: { a: 'a'.repeat(6_000_000) },
        Constraints: [{ LTarget: '${node.unique.name}', RTarget: 'a', Operand: '=' }],
      },
      { Count: 100, Tasks, EphemeralDisk: { SizeMB: 101 } },
    );
    const { status, length } = await cluster.send({ method: 'GET', path: 'node/a/allocations' });
    expect(status).toBe(200);
    expect(length).toBeGreaterThan(600_000_000);
  });

  test.for([
    [Array(101).fill('* * * * * * *'), '100 cron specs at most'],
    [[`0 0 ${'30,'.repeat(400)} 2 *`], '1024 characters at most'],
  ])('refuses more of a schedule than it can search: %#', async ([Specs, complaint]) => {
    expect((await submit({ Type: 'batch', Periodic: { Specs } })).text).toContain(complaint);
  });
});

describe('a filter', () => {
  test('is refused if a selector is very long', () => {
    expect(() => compileFilter(`"/Meta${'/'.repeat(50_000)}" == a`)).toThrow('100 parts');
    expect(() => compileFilter(`any Meta${'.a'.repeat(100)} as v { v == a }`)).toThrow('100 parts');
    expect(compileFilter(`Meta${'.a'.repeat(99)} == a`)({ Meta: null })).toBe(false);
  });

  test('is refused if its patterns are vast, alone or together', () => {
    expect(() => compileFilter(`a matches "${VAST_PATTERN}"`)).toThrow('written out');
    expect(() => compileFilter(Array(60).fill('a not matches "a{1000}"').join(' or '))).toThrow('patterns together');
  });

  test('pays for each comparison in a loop', () => {
    const matches = compileFilter(`any Tags as t { ${Array(200).fill('t == b').join(' or ')} }`);
    expect(() => matches({ Tags: Array(1000).fill('a') })).toThrow('comparisons');
  });
});

describe('a template', () => {
  test('limits a chain of fields, through parentheses too, but not fields side by side', () => {
    const fields = '.a'.repeat(200);
    expect(() => render(`{{ ${fields}${fields} }}`)).toThrow('chain of fields');
    expect(() => render(`{{ (or ${fields} 1)${fields} }}`)).toThrow('chain of fields');
    expect(() => render(`{{ if false }}{{ (or ${fields} ${fields}) }}{{ end }}`)).not.toThrow();
  });

  test('that calls itself from inside a chain of fields fails, and crashes nothing', () => {
    const calling = `{{ (executeTemplate "t")${'.a'.repeat(200)} }}`;
    const text = `{{ define "t" }}${calling}{{ end }}${calling}`;
    expect(() => render(text)).toThrow(/levels deep|nests too deeply/);
    expect(() => checkTemplate(text)).not.toThrow();
  });

  test('pays for each character that it writes as YAML', () => {
    expect(() => render('{{ toYAML (sprig_repeat 3000000 "a ") }}')).toThrow('million steps');
  });

  test('pays for each character that it escapes', () => {
    expect(() => render('{{ sprig_regexQuoteMeta (sprig_repeat 12000000 "+") }}')).toThrow('million steps');
  });

  test('names the first of very many faults in a line of YAML', () => {
    expect(() => render(`{{ parseYAML "a: 1\\nb: [${','.repeat(50_000)}]" }}`)).toThrow('at its line 2');
  });

  test('quotes a long text whole, and stops as soon as that is too long', () => {
    expect(quote(`"${'😀'.repeat(5000)}\n`)).toBe(`"\\"${'😀'.repeat(5000)}\\n"`);
    expect(() => quote('\u200b'.repeat(16_000_000))).toThrow('grows past the limit');
  });

  test('does not compile a vast pattern', () => {
    expect(() => render(`{{ regexMatch "${VAST_PATTERN}" "a" }}`)).toThrow('written out');
  });
});

describe('a job file', () => {
  test('finds many columns at the end of a long line', () => {
    const file = { name: 'a.hcl', text: `😀\ne\u0301😀${'a'.repeat(4_000_000)}` };
    for (let before = 3_998_000; before < 4_000_000; before++)
      expect(positionAt(file, 7 + before)).toEqual({ line: 2, column: 3 + before });
  });

  test.for([
    ['alignment', `${'a'.repeat(300_000)} = 1\n${Array.from({ length: 20 }, (_, at) => `b${at} = 1\n`).join('')}`],
    ['indentation', `${'a {\n'.repeat(150)}${'#\n'.repeat(15_000)}${'}\n'.repeat(150)}`],
  ])('is not formatted if %s would make it too long to read', ([, text]) => {
    expect(formatFile({ name: 'a.hcl', text })).toMatchObject({
      text: undefined,
      diagnostics: [{ summary: 'Expansion too large' }],
    });
  });

  test.for(['[@, 1]', '{ a = @ }'])('converts sets that alternate with %s level by level', (between) => {
    const nested = Array(40)
      .fill(`setunion([${between}])`)
      .reduce((inner, outer) => outer.replace('@', inner), '1');
    expect(problemsOf(`jsonencode(${nested})`)).toBe('[]');
  });

  test('does not compile a vast pattern', () => {
    expect(problemsOf(`regex_replace("a", "${VAST_PATTERN}", "")`)).toContain('written out');
  });
});
