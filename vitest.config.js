import { defineConfig } from 'vitest/config';

/** Only these replace modules, and so need them loaded afresh. For the rest that would double the suite's work. */
const MOCKING = ['test/server/stalled-commits.test.ts', 'test/simulation/planted-faults.test.ts'];

/** Each starts an engine of its own and many containers. `npm run test:long` has them, so that `npm test` stays quick. */
const LONG = [
  'test/end-to-end/{connect,csi,dns,group-network,stuck,three-tier}.test.ts',
  // No containers, but rollouts in a row, and an agent that is killed.
  'test/end-to-end/daily-loop.test.ts',
  // No containers, but many runs of the CLI under three shells.
  'test/end-to-end/shell.test.ts',
  'test/runtime/drivers/{docker-options,podman}.test.ts',
  // No containers, but an agent of its own and a terminal.
  'test/end-to-end/dashboard-{logs,views}.test.ts',
  'test/end-to-end/dashboard-actions.test.ts',
];

/** These need HashiCorp's Nomad, and run in `npm run test:interop`. */
const INTEROP = ['test/interop/**/*.test.{ts,tsx}'];

export default defineConfig({
  test: {
    // Tests wait on conditions, so these only bound a failure on a busy machine.
    testTimeout: 60_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
    maxWorkers: 3,
    unstubEnvs: true,
    projects: [
      {
        extends: true,
        test: {
          name: 'main',
          include: ['test/**/*.test.{ts,tsx}'],
          exclude: [...MOCKING, ...LONG, ...INTEROP],
          isolate: false,
        },
      },
      { extends: true, test: { name: 'mocking', include: MOCKING } },
      { extends: true, test: { name: 'long', include: LONG, isolate: false } },
      {
        extends: true,
        test: { name: 'interop', include: INTEROP, globalSetup: 'test/interop/support/global-setup.ts' },
      },
    ],
  },
});
