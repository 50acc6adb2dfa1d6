import { defineConfig } from 'vitest/config';

/** Only these replace modules, and so need them loaded afresh. For the rest that would double the suite's work. */
const MOCKING = ['test/server/stalled-commits.test.ts', 'test/simulation/planted-faults.test.ts'];

/** `npm run test:long` has these, so that `npm test` stays quick. */
const LONG = [
  // Each starts an engine of its own and many containers.
  'test/end-to-end/{connect,csi,dns,group-network,stuck,three-tier}.test.ts',
  'test/runtime/drivers/docker/{docker,options,podman}.test.ts',
  // Agents that are killed, restored or replaced by a second build.
  'test/end-to-end/{daily-loop,full-disk,rehearsal,snapshots,upgrade}.test.ts',
  // Many runs of the CLI, or of a terminal.
  'test/end-to-end/{operator-commands,shell}.test.ts',
  'test/end-to-end/dashboard-{actions,logs,terminal,views}.test.ts',
  // The whole driver contract again, with a `ps` for each look at a process.
  'test/runtime/drivers/raw-exec-posix.test.ts',
];

/** These need npm's registry, and run in `npm run test:install`. */
const INSTALL = ['test/install/*.test.ts'];

/** These need HashiCorp's Nomad, and run in `npm run test:interop`. */
const INTEROP = ['test/interop/**/*.test.{ts,tsx}'];

/** Of those, what any CLI must be able to do on any agent. */
const SCENARIOS = ['test/interop/scenarios/*.test.ts'];

/** The end-to-end files that are not about the local cluster, and so are also run against Nomad's agent. */
const ON_NOMADS_AGENT = [
  'test/end-to-end/{inspect,job-plan-and-history,job-status-and-stop,limited-token,steering,variables}.test.ts',
];

const interop = (name, test) => ({
  extends: true,
  test: { name, globalSetup: 'test/interop/support/global-setup.ts', isolate: false, ...test },
});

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
          exclude: [...MOCKING, ...LONG, ...INSTALL, ...INTEROP],
          isolate: false,
        },
      },
      { extends: true, test: { name: 'mocking', include: MOCKING } },
      { extends: true, test: { name: 'long', include: LONG, isolate: false } },
      // A hook may have to compile SQLite.
      { extends: true, test: { name: 'install', include: INSTALL, testTimeout: 300_000, hookTimeout: 900_000 } },
      interop('interop', { include: INTEROP, exclude: SCENARIOS }),
      interop('interop:agent', {
        include: [...SCENARIOS, ...ON_NOMADS_AGENT],
        provide: { pairing: { agent: 'nomad' } },
      }),
      interop('interop:cli', { include: SCENARIOS, provide: { pairing: { cli: 'nomad' } } }),
    ],
  },
});
