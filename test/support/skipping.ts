import { spawnSync } from 'node:child_process';
import { describe, test } from 'vitest';

/** Whether a test that needs these programs must be skipped. In CI it runs regardless, and fails. */
export function lacks(...programs: string[]) {
  const missing = programs.filter((name) => spawnSync('sh', ['-c', 'command -v "$0"', name]).status !== 0);
  if (missing.length === 0 || process.env.CI) return false;
  console.warn(`Skipping a test that needs ${missing.join(' and ')}.`);
  return true;
}

/** Where `why` is given, the tests are skipped and say so. In CI that is a failure. */
export function describeUnless(why: string | false | undefined, title: string, define: () => void) {
  if (!why) return describe(title, define);
  return test(title, ({ skip }) => {
    if (process.env.CI) throw new Error(`"${title}" must run in CI: ${why}`);
    process.stderr.write(`Skipped "${title}": ${why}\n`);
    skip(why);
  });
}
