import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordToGoOnFrom } from '../../../src/runtime/task/record.ts';
import {
  LONGEST_FILE_BYTES,
  savedTaskRecord,
  saveTaskRecord,
  taskRecordsIn,
} from '../../../src/runtime/task/record-file.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

const after = (starts: number) => ({ ...recordToGoOnFrom('main', undefined, undefined, 0), starts });

test('wherever a save is cut short, the record before it counts, and so does the next', () => {
  const folder = temporaryFolder();
  const file = join(folder, 'main.jsonl');
  saveTaskRecord(folder, after(1));
  const firstEnds = statSync(file).size;
  saveTaskRecord(folder, after(2));
  const whole = readFileSync(file);

  for (let length = 0; length < whole.length; length += 7) {
    writeFileSync(file, whole.subarray(0, length));
    expect(savedTaskRecord(folder, 'main')?.starts).toBe(length < firstEnds ? undefined : 1);
    saveTaskRecord(folder, after(3));
    expect(taskRecordsIn(folder)).toEqual([after(3)]);
  }
});

test('a file that a power failure has set back does not take back restarts that were reported', () => {
  const saved = after(1);
  const reported = { ...saved.state, State: 'running', Restarts: 2 } as const;
  expect(recordToGoOnFrom('main', saved, reported, 0)).toEqual({ ...saved, state: { ...reported, State: 'pending' } });
});

test('the file of a task that restarts for ever stays short', () => {
  const folder = join(temporaryFolder(), 'not yet made');
  for (let starts = 1; starts <= 500; starts++) {
    saveTaskRecord(folder, after(starts));
    expect(savedTaskRecord(folder, 'main')?.starts).toBe(starts);
  }
  expect(statSync(join(folder, 'main.jsonl')).size).toBeLessThan(LONGEST_FILE_BYTES + 1000);
});
