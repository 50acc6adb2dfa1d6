import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PROXY_NODE_FLAGS } from '../../../src/runtime/proxy/node-flags.ts';
import { MAX_WARNINGS_PER_PERIOD, QUIET_PERIOD_MS, quietLog } from '../../../src/runtime/proxy/program/log.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { echoService, planOf, to, upstream } from './rig.ts';

const PROGRAM = fileURLToPath(new URL('../../../dist/proxy.cjs', import.meta.url));

function run(planFile: string) {
  const child = spawn(process.execPath, [...PROXY_NODE_FLAGS, PROGRAM, planFile]);
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const ended = once(child, 'close').then(([code]) => ({ code, output }));
  return { child, ended, says: (words: string) => expect.poll(() => output).toContain(words) };
}

function replace(file: string, content: unknown) {
  writeFileSync(`${file}.new`, typeof content === 'string' ? content : JSON.stringify(content));
  renameSync(`${file}.new`, file);
}

test('the program follows its plan, keeps the last good one, returns after a kill, and ends gently', async () => {
  const folder = temporaryFolder();
  const [file, path] = [join(folder, 'plan.json'), join(folder, 'db.sock')];
  const planTo = (...targets) => ({
    ...planOf({ ...upstream(to('db', ...targets)), bind: { path } }),
    drainMs: 60_000,
  });
  const [a, b] = [await echoService('a'), await echoService('b')];
  const answer = () => text(connect({ path }).end('hello'));

  replace(file, planTo(a));
  const first = run(file);
  await first.says(`upstream: listening on ${path}`);
  for (const [spoil, cause] of [
    [() => replace(file, '{'), 'JSON'],
    [() => replace(file, { ...planTo(b), format: 99 }), 'its format is 99'],
    [() => replace(file, { ...planTo(b), listeners: [{}] }), 'a part of it is missing'],
    [() => rmSync(file), 'no such file'],
  ] as const) {
    spoil();
    await first.says(cause);
    expect(await answer()).toBe('a heard hello');
  }
  replace(file, planTo(b));
  await first.says(`db is at 127.0.0.1:${b.port}`);
  expect(await answer()).toBe('b heard hello');

  first.child.kill('SIGKILL');
  await first.ended;
  const second = run(file);
  await second.says('listening');
  const open = connect({ path });
  await expect.poll(() => b.sockets.size).toBe(2);
  second.child.kill('SIGTERM');
  await second.says('ending');
  expect(await text(open.end('the last'))).toBe('b heard the last');
  expect((await second.ended).code).toBe(0);
});

test('the program ends with the cause if it has no plan, or cannot listen', async () => {
  const file = join(temporaryFolder(), 'plan.json');
  const { host, port } = await echoService('a');
  replace(file, planOf({ ...upstream(to('db')), bind: { host, port } }));
  expect(await Promise.all([run(`${file}.absent`).ended, run(file).ended])).toEqual([
    { code: 1, output: `Cannot follow the plan in ${file}.absent: ENOENT: no such file or directory\n` },
    {
      code: 1,
      output: expect.stringContaining(`Cannot listen on ${host}:${port} for upstream: the address is in use.`),
    },
  ]);
});

test('the program needs nothing but Node.js', () => {
  expect(readFileSync(PROGRAM, 'utf8')).not.toMatch(/node_modules|require\("(?!node:)/);
});

test('the log counts warnings that repeat, or are too many', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const lines: string[] = [];
  const note = (line: string) => lines.push(line.replace(/^\S+ |\n/g, ''));
  const log = quietLog(note, note);
  for (let count = 0; count < 100; count++) log.warn('refused');
  for (let count = 0; count < MAX_WARNINGS_PER_PERIOD + 4; count++) log.warn(`other ${count}`);
  expect(lines.splice(0)).toHaveLength(MAX_WARNINGS_PER_PERIOD);
  vi.advanceTimersByTime(QUIET_PERIOD_MS);
  log.warn('refused');
  expect(lines).toEqual(['refused (99 more like it)', 'other warnings left out: 5', 'refused']);
});
