import { expect, onTestFinished, test, vi } from 'vitest';
import { currentHome } from '../../../src/client/local/home.ts';

test.runIf(process.platform === 'linux').each([
  [0, '/root', '', '/var/lib/nomadish'],
  [0, '/root', '/state', '/state/nomadish'],
  [1000, '/people/me', '', '/people/me/.local/state/nomadish'],
])('the default home of user %i, with HOME=%s and XDG_STATE_HOME=%s', (uid, HOME, XDG_STATE_HOME, expected) => {
  const user = vi.spyOn(process, 'getuid').mockReturnValue(uid);
  onTestFinished(() => {
    user.mockRestore();
    vi.unstubAllEnvs();
  });
  for (const [name, value] of Object.entries({ HOME, XDG_STATE_HOME, NOMADISH_HOME: '', NOMADISH_RUN: '' }))
    vi.stubEnv(name, value);
  expect(currentHome().folder).toBe(expected);
});
