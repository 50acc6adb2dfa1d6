import { mkdirSync, renameSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordsFolder } from '../../src/runtime/folders.ts';
import { BATCH, NODE, shell } from './support/allocations.ts';
import { AWAIT_TEST, testNode } from './support/test-node.ts';

test('work that ends while nothing can be saved is not done again by the next agent', async () => {
  const node = await testNode();
  const job = node.assign([shell(`echo working; ${AWAIT_TEST}`)], BATCH);
  await job.becomes('running');

  // A folder in the place of the record fails each save, as a full disk does.
  const record = join(recordsFolder(node.folder, NODE.ID), job.id, 'main.jsonl');
  renameSync(record, `${record}.aside`);
  mkdirSync(record);
  let refusals = 0;
  node.server.beforeReport = async () => {
    refusals++;
    throw new Error('database or disk is full');
  };
  job.proceed();
  await expect.poll(() => refusals).toBeGreaterThan(2);
  node.close();

  rmdirSync(record);
  renameSync(`${record}.aside`, record);
  node.server.beforeReport = async () => {};
  await node.open();
  await job.becomes('complete');
  expect(await job.log()).toBe('working\n');
});
