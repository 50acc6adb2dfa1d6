import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogCopy } from '../../../src/runtime/drivers/docker/log-copy.ts';
import { logEntries } from '../../../src/runtime/drivers/docker/log-frames.ts';
import { LogFiles } from '../../../src/runtime/logs/log-files.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

const timeAt = (tick: number) => `2025-01-01T00:00:00.${String(tick).padStart(9, '0')}Z`;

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
  const frame = (stream: number, text: string) => {
    const body = Buffer.from(`${timeAt(1)} ${text}`);
    return Buffer.concat([Buffer.from([stream, 0, 0, 0, 0, 0, 0, body.length]), body]);
  };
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
