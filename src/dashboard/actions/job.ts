import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import type { Nanos } from '../../base/time.ts';
import { plural, printable } from '../../base/words.ts';
import { requireNoRollout, restartAndWait } from '../../client/allocations/restart-allocation.ts';
import { readHistory } from '../../client/jobs/job-history.ts';
import { readJob } from '../../client/jobs/job-report.ts';
import { revertJob, scaleJob } from '../../client/jobs/steer-job.ts';
import { followShutdown, stopJob } from '../../client/jobs/stop-job.ts';
import { allocationsOf } from '../../client/lookup/resolve.ts';
import { volumesServedBy } from '../../client/volumes/plugin-dependants.ts';
import type { Job } from '../../jobspec/types.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import { planRestart } from '../../model/jobs/restart-plan.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import { formatJobDiff } from '../../render/diff/diff.ts';
import { paragraphs } from '../../render/text/layout.ts';
import { formatAgo } from '../../render/text/units.ts';
import { formatAbandonedVolumes } from '../../render/volumes/storage-advice.ts';
import type { WatchedJob } from '../model/watched.ts';
import type { Binding } from '../pages/page.ts';
import type { Session } from '../session.ts';
import { action, agreesTo, chooseAmong, qualified, type Target } from './action.ts';
import { deploymentActions } from './deployment.ts';

interface JobTarget extends Target {
  readonly job: WatchedJob;
}

const ONE_AT_A_TIME = { groups: [], tasks: [], allTasks: false, batchSize: '1' };

/** With those of its latest deployment. */
export function jobActions(session: Session, job: WatchedJob): Binding[] {
  const target = { session, job, name: `job "${qualified(job.ID, job)}"` };
  const key = jobKey(keyOfJob(job));
  const deployment = session.model.snapshot().deployments.find((each) => jobKey(each) === key);
  const runs = !job.Stop && job.Status === 'running' && !job.Periodic && !job.ParameterizedJob;
  return [
    ...(deployment ? deploymentActions(session, deployment) : []),
    ...(runs ? [action('r', 'restart', restart, target)] : []),
    ...(job.Stop ? [] : [action('x', 'scale', scale, target), action('ctrl+d', 'stop', stop, target)]),
    action('v', 'revert', revert, target),
  ];
}

async function restart({ session, job: listed, name }: JobTarget): Promise<void> {
  const { api, signal } = session;
  const [job, allocations] = await Promise.all([readJob(api, listed), allocationsOf(api, listed)]);
  const requireCalm = (): Promise<void> => requireNoRollout(api, job, 'Wait for it to end, or fail it.');
  await requireCalm();
  const steps = planRestart(job, allocations, ONE_AT_A_TIME).flat();
  if (steps.length === 0) throw new UserError(`No allocation of ${name} is running.`, { code: 'conflict' });
  const total = plural(steps.length, 'allocation');
  const details = `${total} in place, one at a time.\nIt goes no further if one fails, or if you quit.`;
  if (!(await agreesTo(session, `Restart ${name}`, details))) return;
  for (const [done, { allocation, requests }] of steps.entries()) {
    session.say(`Restarting ${name}: ${printable(allocation.Name)}, ${done + 1} of ${steps.length}…`);
    try {
      await requireCalm();
      await restartAndWait(api, allocation, requests, signal);
    } catch (cause) {
      if (!(cause instanceof UserError)) throw cause;
      const why = `${printable(allocation.Name)}: ${cause.fullText}`;
      throw new UserError(`Restarted only ${done} of ${total} of ${name}.`, { code: 'failed', why, cause });
    }
  }
  session.say(`Restarted ${total} of ${name}.`);
}

async function stop({ session, job, name }: JobTarget): Promise<void> {
  const { api, signal } = session;
  const key = keyOfJob(job);
  const served = await volumesServedBy(api, key);
  const details = paragraphs(
    served.length > 0 && chalk.bold(formatAbandonedVolumes(job.ID, served).replaceAll('\n', ' ')),
    'All of its allocations stop. Its versions are kept, so a revert starts it again.',
  );
  if (!(await agreesTo(session, `Stop ${name}`, details))) return;
  await stopJob(api, key, { purge: false, noShutdownDelay: false });
  session.say(`Stopping ${name}…`);
  let stuck = 0;
  for await (const { allocations } of followShutdown(api, key, signal)) stuck = allocations.filter(isStuck).length;
  if (stuck === 0) return session.say(`Stopped ${name}.`);
  throw new UserError(`Stopped ${name}, but for ${plural(stuck, 'stuck allocation')}.`, {
    code: 'failed',
    next: `See why with: ${session.subject.suggestFor(job)('job status', job.ID)}`,
  });
}

async function scale({ session, job: listed, name }: JobTarget): Promise<void> {
  const job = await readJob(session.api, listed);
  const options = job.TaskGroups.map((each) => ({ label: `${each.Name} (${each.Count})`, value: each }));
  const group = await chooseAmong(session, `Scale which group of ${name}?`, options);
  if (!group) return;
  const subject = `group "${printable(group.Name)}" of ${name} from ${group.Count} to`;
  const written = (await session.ask({ label: `Scale ${subject}:`, onChange: requireCount }))?.trim();
  if (!written) return;
  const count = Number(written);
  if (count === group.Count) return session.say(`Nothing was changed: the count is ${count} already.`);
  if (!(await agreesTo(session, `Scale ${subject} ${count}`))) return;
  await scaleJob(session.api, job, { group: group.Name, count, checkIndex: job.JobModifyIndex });
  session.say(`Scaled ${subject} ${count}.`);
}

function requireCount(text: string): void {
  if (!/^\d{0,15}$/.test(text.trim()))
    throw new UserError('The count must be a whole number from 0 up.', { code: 'invalid' });
}

async function revert({ session, job, name }: JobTarget): Promise<void> {
  const { api, clock } = session;
  const current = await readJob(api, job);
  const history = await readHistory(api, current, { withDiffs: true, diffVersion: current.Version });
  const options = history
    .filter((each) => each.job.Version < current.Version)
    .map((each) => ({ label: describeVersion(each.job, clock.now()), value: each }));
  if (options.length === 0) throw new UserError(`No earlier version of ${name} is kept.`, { code: 'not-found' });
  const chosen = await chooseAmong(session, `Revert ${name} from version ${current.Version} to which?`, options);
  if (!chosen) return;
  const { job: earlier, diff } = chosen;
  const details = paragraphs(
    earlier.Stop && !current.Stop && chalk.bold('That version is a stopped one, so this stops the job.'),
    diff && diff.Type !== 'None' ? await formatJobDiff(diff, { verbose: false }) : 'It says what the current one does.',
  );
  if (!(await agreesTo(session, `Revert ${name} to version ${earlier.Version}`, details))) return;
  await revertJob(api, current, earlier.Version);
  session.say(`Reverted ${name} to version ${earlier.Version}.`);
}

const describeVersion = ({ Version, SubmitTime, Stable, Stop, VersionTag }: Job, now: Nanos): string =>
  [`Version ${Version}`, formatAgo(SubmitTime, now), Stop ? 'stopped' : Stable && 'stable', VersionTag?.Name]
    .filter(Boolean)
    .join(' · ');
