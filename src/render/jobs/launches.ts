import type { Nanos } from '../../base/time.ts';
import { nextLaunch } from '../../jobspec/cron.ts';
import type { Job } from '../../jobspec/types.ts';
import { awaitsDispatch, scheduleOf } from '../../model/jobs/launch.ts';
import type { Suggest } from '../text/shell.ts';
import { formatAge, formatTime } from '../text/units.ts';
import { dispatchCommand } from './dispatch.ts';

/** Undefined for a job that no schedule will launch. */
export function formatNextLaunch(job: Job, now: Nanos): string | undefined {
  const schedule = scheduleOf(job);
  const time = schedule && nextLaunch(schedule, now);
  return time ? `${formatTime(time)} (in ${formatAge(time - now)})` : undefined;
}

/** What to say of a job that has been registered and runs nothing yet. */
export function formatLauncherAdvice(job: Job, now: Nanos, suggest: Suggest): string {
  if (awaitsDispatch(job))
    return `It runs when it is dispatched: ${dispatchCommand(job.ID, job.ParameterizedJob, suggest)}`;
  const next = formatNextLaunch(job, now);
  if (!next) return 'Its schedule has no launch to come.';
  return `Its next launch is at ${next}. To launch it now: ${suggest('job periodic force', job.ID)}`;
}
