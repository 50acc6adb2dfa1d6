import { spawnSync } from 'node:child_process';
import { describe, test } from 'vitest';

export const succeeds = (program: string, ...args: string[]) => spawnSync(program, args).status === 0;

/** Why no sandbox can be made here, if none can. */
export const noSandbox =
  !succeeds('bwrap', '--unshare-pid', '--bind', '/', '/', '--proc', '/proc', 'true') && 'bubblewrap does not work here';

/** Where `why` is given, the tests are skipped and say so. In CI that is a failure. */
export function describeUnless(why: string | false, title: string, define: () => void) {
  if (!why) return describe(title, define);
  return test(title, ({ skip }) => {
    if (process.env.CI) throw new Error(`"${title}" must run in CI: ${why}`);
    process.stderr.write(`Skipped "${title}": ${why}\n`);
    skip(why);
  });
}
