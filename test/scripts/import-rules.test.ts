import { expect, test } from 'vitest';
import { violations } from '../../scripts/import-rules.js';

test.each([
  ['server/jobs.ts', "import { Store } from '../state/store.ts';"],
  ['runtime/drivers/docker.ts', "import type { Task } from '../../jobspec/job.ts';"],
  ['commands/agent.ts', "await import('../agent/agent.ts');"],
  ['hcl/hash.ts', "import { createHash } from 'node:crypto';"],
])('%s may say: %s', (path, source) => expect(violations(path, source)).toEqual([]));

test.each([
  ['runtime/node.ts', "import type { Server } from '../server/server.ts';", 'runtime may not import server'],
  ['commands/job/run.ts', "await import('../../agent/agent.ts');", 'commands may not import agent'],
  ['hcl/file.ts', "import { readFileSync } from 'node:fs';", 'may not import node:fs'],
  ['scheduler/place.ts', 'const now = Date.now();', 'may not use Date.now'],
  ['model/node.ts', "import { systemClock } from '../system/clock.ts';", 'model may not import system'],
  ['helpers/misc.ts', '', 'not a known layer'],
])('%s may not say: %s', (path, source, problem) => {
  expect(violations(path, source)).toEqual([expect.stringContaining(problem)]);
});
