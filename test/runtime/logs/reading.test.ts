import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { BATCH, restarts, shell } from '../support/allocations.ts';
import { AWAIT_TEST, numberedLines, testNode } from '../support/test-node.ts';

test('a follower waits for the start, reads across rotation and restarts, and ends with the task', async () => {
  const node = await testNode();
  const task = shell('seq 200000; exit 1', { LogConfig: { MaxFiles: 10, MaxFileSizeMB: 1 } });
  const job = node.assign([task], { group: { RestartPolicy: restarts(1) } }, { mayStart: false });
  const following = job.log({ follow: true });
  node.server.held.clear();
  node.server.publish();
  expect((await following) === numberedLines(200_000).repeat(2)).toBe(true);
});

test('a follower gets each line as it is written, and can leave', async () => {
  const node = await testNode();
  const job = node.assign([shell(`echo one; ${AWAIT_TEST}; echo two; exec sleep 600`)]);
  const leave = new AbortController();
  const request = { task: 'main', stream: 'stdout', origin: 'start', offsetBytes: 0, follow: true };
  const chunks = [];
  for await (const { data, ...place } of node.runner.readLogs(job.current(), request, leave.signal)) {
    chunks.push({ ...place, text: String(data) });
    if (chunks.length === 1) job.proceed();
    else leave.abort();
  }
  expect(chunks).toEqual([
    { file: 'alloc/logs/main.stdout.0', endOffset: 4, text: 'one\n' },
    { file: 'alloc/logs/main.stdout.0', endOffset: 8, text: 'two\n' },
  ]);
});

test('a link that a task leaves in its log folder is not followed', async () => {
  const node = await testNode();
  const job = node.assign([shell('echo mine')], BATCH);
  await job.becomes('complete');
  const [logs, elsewhere] = [join(job.folder, 'alloc/logs'), join(temporaryFolder(), 'logs')];
  mkdirSync(elsewhere);
  writeFileSync(join(elsewhere, 'main.stdout.0'), 'not mine');
  symlinkSync(join(elsewhere, 'main.stdout.0'), join(logs, 'main.stdout.1'));
  expect(await job.log()).toBe('mine\n');
  rmSync(logs, { recursive: true });
  symlinkSync(elsewhere, logs);
  expect(await job.log()).toBe('');
});
