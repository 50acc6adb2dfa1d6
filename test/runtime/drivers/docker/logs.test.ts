import { once } from 'node:events';
import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { HOUR } from '../../../../src/base/time.ts';
import { ContainerOutput } from '../../../../src/runtime/drivers/docker/container-output.ts';
import { Engine } from '../../../../src/runtime/drivers/docker/engine.ts';
import { dockerAt } from '../../../../src/runtime/drivers/docker/find-engine.ts';
import { LogCopy } from '../../../../src/runtime/drivers/docker/log-copy.ts';
import { logEntries } from '../../../../src/runtime/drivers/docker/log-frames.ts';
import { podmanLogEntries } from '../../../../src/runtime/drivers/docker/podman-log.ts';
import { LogFiles } from '../../../../src/runtime/logs/log-files.ts';
import { whenAborted } from '../../../../src/runtime/waiting.ts';
import { FakeClock } from '../../../support/fake-clock.ts';
import { temporaryFolder } from '../../../support/temporary-folder.ts';

const timeAt = (tick: number) => `2025-01-01T00:00:00.${String(tick).padStart(9, '0')}Z`;

function frame(stream: number, text: string, tick = 1) {
  const body = Buffer.from(`${timeAt(tick)} ${text}`);
  return Buffer.concat([Buffer.from([stream, 0, 0, 0, 0, 0, 0, body.length]), body]);
}

test('each entry is copied once, wherever the agent dies and however many entries share a time', () => {
  const step = fc.record({ isSameTime: fc.boolean(), dies: fc.constantFrom('no', 'before the cursor', 'after it') });
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 20 }), (steps) => {
    const folder = temporaryFolder();
    const run = { folder, taskName: 't', logs: { folder, maxFiles: 100, maxFileBytes: 7 } };
    const cursorFile = join(folder, 'stdout.cursor');
    const entries = [];
    let copy = new LogCopy(run, 'stdout');
    let tick = 0;
    for (const [number, { isSameTime, dies }] of steps.entries()) {
      const cursor = readFileSync(cursorFile);
      entries.push({ time: timeAt(isSameTime ? tick : ++tick), data: Buffer.from(`line ${number}\n`) });
      copy.append(entries.slice(-1));
      if (dies === 'no') continue;
      if (dies === 'before the cursor') writeFileSync(cursorFile, cursor);
      copy = new LogCopy(run, 'stdout');
      copy.append(entries);
    }
    const files = new LogFiles(folder, 't', 'stdout');
    const log = files.list().map(({ index }) => readFileSync(files.pathOf(index), 'utf8'));
    expect(log.join('')).toBe(entries.map(({ data }) => data).join(''));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('frames are read wherever the stream is cut', async () => {
  const bytes = Buffer.concat([frame(1, ' é out\n'), frame(2, 'err')]);
  for (let cut = 0; cut <= bytes.length; cut++) {
    const read = [];
    for await (const batch of logEntries([bytes.subarray(0, cut), bytes.subarray(cut)])) read.push(...batch);
    expect(read.map(({ stream, time, data }) => [stream, time, String(data)])).toEqual([
      ['stdout', timeAt(1), ' é out\n'],
      ['stderr', timeAt(1), 'err'],
    ]);
  }
});

test.each([
  [900, 3, []],
  [5000, 4001, [expect.stringContaining('gap before its last 1000 lines')]],
])('a slow copy of %i lines goes on until a stop, which keeps the last ones', async (count, resumesAt, expected) => {
  const folder = temporaryFolder();
  const all = Array.from({ length: count }, (_, index) => index + 1);
  const framesOf = (numbers: number[]) => Buffer.concat(numbers.map((number) => frame(1, `${number}\n`, number)));
  async function* slowly(signal: AbortSignal) {
    yield framesOf([1, 2]);
    await whenAborted(signal);
    signal.throwIfAborted();
  }
  const engine = {
    stream: (_method, _path, { query: { tail }, signal }, read) =>
      read(tail === 'all' ? slowly(signal) : [framesOf(all.slice(-tail))]),
  };
  const [clock, hurry, news] = [new FakeClock(), new AbortController(), []];
  const logs = { folder, maxFiles: 1, maxFileBytes: 2 ** 20 };
  const run = {
    folder,
    logs,
    taskName: 't',
    released: new AbortController().signal,
    announce: (text) => news.push(text),
  };
  const copied = new ContainerOutput(run, {}, { engine, clock }, {}).copyRest(hurry.signal);
  const log = () => readFileSync(join(folder, 't.stdout.0'), 'utf8').trim().split('\n').map(Number);
  await expect.poll(log).toEqual([1, 2]);
  expect(clock.step(clock.now() + HOUR)).toBe(false);
  hurry.abort();
  await expect.poll(() => clock.step(clock.now() + HOUR)).toBe(true);
  await copied;
  expect([log(), news]).toEqual([[1, 2, ...all.slice(resumesAt - 1)], expected]);
});

test('a log that cannot be written is not blamed on the engine', async () => {
  const folder = temporaryFolder();
  const socket = join(folder, 'engine.sock');
  const server = createServer((_, response) => response.end(frame(1, 'line\n')));
  onTestFinished(() => void server.close());
  await once(server.listen(socket), 'listening');
  mkdirSync(join(folder, 't.stdout.0'));
  const [clock, never, warnings] = [new FakeClock(), new AbortController().signal, []];
  const logs = { folder, maxFiles: 1, maxFileBytes: 100 };
  const run = { folder, allocationId: 'a', taskName: 't', logs, released: never };
  const tools = {
    engine: new Engine(dockerAt(`unix://${socket}`), clock),
    clock,
    log: { warn: (text) => warnings.push(text) },
  };
  const gone = { path: '/containers/t', inspect: async () => undefined };
  await new ContainerOutput(run, gone, tools, { hasTerminal: false }).copyRest(never);
  expect(warnings).toEqual(['Cannot keep the last output of a/t: t.stdout.0 is not a plain file in the log folder']);
});

test("Podman's file is followed through a line that is half written, and on into the file that replaces it", async () => {
  const path = join(temporaryFolder(), 'ctr.log');
  const at = '2025-01-01T02:00:00.000000001+02:00';
  writeFileSync(path, `${at} stdout F one\n${at} stderr P t`);
  const batches = podmanLogEntries(path, { follow: true, since: 0, signal: new AbortController().signal });
  const next = async () => (await batches.next()).value.map(({ time, stream, data }) => `${time} ${stream} ${data}`);
  expect(await next()).toEqual([`${timeAt(1)} stdout one\n`]);
  appendFileSync(path, `wo\n${at} stderr F \n`);
  writeFileSync(`${path}.tmp`, `${at} stdout F three\n`);
  renameSync(`${path}.tmp`, path);
  expect(await next()).toEqual([`${timeAt(1)} stderr two`, `${timeAt(1)} stderr \n`]);
  expect(await next()).toEqual([`${timeAt(1)} stdout three\n`]);
  await batches.return(undefined);
});
