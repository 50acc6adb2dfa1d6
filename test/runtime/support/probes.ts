import { MILLISECOND, SECOND } from '../../../src/base/time.ts';
import { runProbe } from '../../../src/runtime/checks/run-probe.ts';
import { systemClock } from '../../../src/system/clock.ts';
import { jobOf, shell } from './allocations.ts';

export const serviceWith = (check: object) => ({
  Name: 'web',
  PortLabel: 'http',
  Checks: [{ Name: 'alive', Type: 'http', Path: '/', Interval: 20 * MILLISECOND, Timeout: 5 * SECOND, ...check }],
});

/** A service whose check runs `line` in the task `main`, with that task's `local` folder as `$1`. */
export const serviceRunning = (line: string, more = {}) =>
  serviceWith({
    Type: 'script',
    TaskName: 'main',
    Command: 'sh',
    Args: ['-c', line, 'sh', `\${NOMAD_TASK_DIR}`],
    ...more,
  });

export function probe({ port }, fields: object, provider = 'nomad') {
  const [check] = jobOf([shell('true')], { group: { Services: [serviceWith(fields)] } }).TaskGroups[0].Services[0]
    .Checks;
  return runProbe({ check, provider, host: '127.0.0.1', port }, { clock: systemClock }, new AbortController().signal);
}

/** How the allocation's only check stood in each report that had it. */
export const checkHistory = (job) => job.reports().flatMap(({ Checks }) => Object.values(Checks ?? {}));

export const checkStatus = (job) => checkHistory(job).at(-1)?.Status;
