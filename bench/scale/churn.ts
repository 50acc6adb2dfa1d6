import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { sizeOf } from '../../src/state/soundness.ts';
import { elapsedMs } from '../versus/measure.ts';
import { runShortJobs } from './batch-jobs.ts';
import { type Case, counted } from './case.ts';
import { eventually, QUIET_MS, Subject } from './subject.ts';

const AT_ONCE = 10;
/** Enough to compile every path, and to fill what has a fixed size: the last 4,096 events, and SQLite's cache. */
const WARM_UP_JOBS = 500;

const MB = 2 ** 20;

export const churn: Case = (sized) =>
  Subject.for(async function* (agent) {
    const count = sized(5000);
    yield { what: 'Memory of an agent that has run nothing', value: agent.memoryMb(), unit: 'MB' };
    await runShortJobs(agent.api, 'warm-up', sized(WARM_UP_JOBS), AT_ONCE);
    await collect(agent);
    await sleep(QUIET_MS);
    const before = holdingsOf(agent);

    const beforeMs = agent.cpuMs();
    const tookMs = await elapsedMs(() => runShortJobs(agent.api, 'short', count, AT_ONCE));
    yield { what: `Run ${counted(count)} short jobs`, value: tookMs / 1000, unit: 's' };
    yield { what: "The agent's CPU time for each", value: (agent.cpuMs() - beforeMs) / count, unit: 'ms' };
    const peak = holdingsOf(agent);
    yield { what: 'Collect them', value: (await elapsedMs(() => collect(agent))) / 1000, unit: 's' };
    await sleep(QUIET_MS);

    for (const [position, { what, value, unit, slack }] of holdingsOf(agent).entries()) {
      const [first, most] = [before[position].value, peak[position].value];
      const story = `${what}: ${+first.toFixed(2)} before, ${+most.toFixed(2)} uncollected`;
      yield { what: story, value, unit, atMost: first + slack };
    }
  });

/** Folders are removed after the command has returned. */
async function collect(agent: Subject): Promise<void> {
  await agent.cli('system', 'gc');
  const areGone = (): boolean => readdirSync(agent.home.allocationsFolder).every((name) => name.startsWith('.'));
  await eventually('the folders are gone', areGone, 200);
}

/** `slack` is how far above its beginning each may end. */
function holdingsOf(agent: Subject) {
  const { databaseFile, allocationsFolder } = agent.home;
  const entries = execFileSync('find', [allocationsFolder], { encoding: 'utf8', maxBuffer: Infinity });
  return [
    { what: 'Memory', value: agent.memoryMb(), unit: 'MB', slack: 10 },
    { what: 'Descriptors', value: agent.descriptors(), unit: '', slack: 0 },
    { what: 'inotify watches', value: agent.watches(), unit: '', slack: 0 },
    { what: 'Database', value: sizeOf(databaseFile) / MB, unit: 'MB', slack: 0.1 },
    { what: 'Its write-ahead log', value: sizeOf(`${databaseFile}-wal`) / MB, unit: 'MB', slack: 0.1 },
    { what: 'Files and folders of allocations', value: entries.trim().split('\n').length, unit: '', slack: 0 },
  ] as const;
}
