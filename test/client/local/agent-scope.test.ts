// A script stands in for systemd-run, so this checks when and how it is called, and not what systemd makes of it.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inOwnScope } from '../../../src/client/local/agent-scope.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

const SSH = '0::/user.slice/user-1000.slice/session-3.scope\n';
const DESKTOP = '0::/user.slice/user-1000.slice/user@1000.service/app.slice/terminal.scope\n';
const SCOPE = '--scope --quiet --collect --property=Delegate=yes --';

test.each([
  ["root's login", { isRoot: true }, `systemd-run ${SCOPE}`],
  ["a desktop's terminal", { cgroups: DESKTOP }, `systemd-run --user ${SCOPE}`],
  ['the login of a user who lingers', { lingers: true }, `systemd-run --user ${SCOPE}`],
  ['a login whose end would end the scope', {}, ''],
  ['a service', { isRoot: true, cgroups: '0::/system.slice/cron.service\n' }, ''],
  ['cgroups v1', { isRoot: true, cgroups: `4:memory:/user.slice\n${SSH}` }, ''],
  ['a systemd that refuses', { isRoot: true, script: 'exit 1' }, ''],
  ['a machine without systemd-run', { isRoot: true, environment: { PATH: '/no/such' } }, ''],
])('an agent that is started from %s', (_, { script = 'exit 0', ...login }, expected) => {
  const PATH = temporaryFolder();
  writeFileSync(join(PATH, 'systemd-run'), `#!/bin/sh\n${script}`, { mode: 0o755 });
  const usual = { cgroups: SSH, isRoot: false, lingers: false, environment: { PATH } };
  expect(inOwnScope({ ...usual, ...login }).join(' ')).toBe(expected);
});
