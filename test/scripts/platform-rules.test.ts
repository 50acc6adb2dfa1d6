import { expect, test } from 'vitest';
import { platformViolations } from '../../scripts/platform-rules.js';

test.each([
  ['system/platform/linux.ts', "read('/proc/stat'); process.platform === 'linux';"],
  ['runtime/drivers/exec/sandbox.ts', "['setpriv', '--proc', '/proc']"],
  ['runtime/a.ts', "// As in /proc/stat.\nimport { a } from './process-table.ts'; import { b } from '../system/b.ts';"],
  ['runtime/a.ts', '`until split -a 8 -b 100 - out; do sleep 1; done`'],
  ['runtime/a.ts', "['/usr/bin/env', '--', '/usr/bin/nice', '-n', '0']"],
  ['jobspec/a.ts', "attr('ip', text); ['tar', 'mount']"],
])('%s may say: %s', (path, source) => expect(platformViolations(path, source)).toEqual([]));

test.each([
  ["readText('/proc/stat')", '/proc differs'],
  ["join('/sys', 'fs')", '/sys differs'],
  ["join(folder, 'cgroup.procs')", 'cgroup.procs'],
  ["if (process.platform === 'linux') go();", 'process.platform'],
  ["['setsid', '--ctty']", 'setsid differs'],
  ["spawnSync('stat', ['-c', '%s'])", 'stat differs'],
  ["run('ip', ['route'])", 'ip differs'],
  ["server.listen('\\0name')", 'listen('],
  ['`until split -a 8 --filter cat - out; do :; done`', 'split --filter'],
  ["['/usr/bin/env', '--chdir', folder]", 'env --chdir'],
])('no other file may say: %s', (source, problem) => {
  expect(platformViolations('runtime/a.ts', source)).toEqual([expect.stringContaining(problem)]);
});
