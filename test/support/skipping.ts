import { spawnSync } from 'node:child_process';

/** Whether a test that needs these programs must be skipped. In CI it runs regardless, and fails. */
export function lacks(...programs: string[]) {
  const missing = programs.filter((name) => spawnSync('sh', ['-c', 'command -v "$0"', name]).status !== 0);
  if (missing.length === 0 || process.env.CI) return false;
  console.warn(`Skipping a test that needs ${missing.join(' and ')}.`);
  return true;
}
