import { sumBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { cronsOf, parseCron } from '../cron.ts';
import { runsToCompletion } from '../job-types.ts';
import { isTimeZone } from '../time-zone.ts';
import type { Job, Periodic } from '../types.ts';
import { error, type Finding, inBlock, inEach, quote, repeats, under, warning } from './finding.ts';
import { checkGroup, checkPreferences } from './group.ts';
import { checkPlacement, checkSpread } from './placement.ts';

/** Nomad's default `job_max_count`. */
const MOST_ALLOCATIONS = 50_000;
/** Each launch searches the calendar for every one of them. */
const MOST_CRONS = 100;
const LONGEST_CRON = 1024;

export function checkJob(job: Job): Finding[] {
  const count = sumBy(job.TaskGroups, ({ Count }) => Count);
  // A system job's `canary` is a percentage.
  const canaries = job.Type === 'system' ? 0 : sumBy(job.TaskGroups, ({ Update }) => Update?.Canary ?? 0);
  const isRepeatedGroup = repeats();
  return [
    job.ID.includes(' ') && error('Job ID contains a space', 'ID'),
    job.ID.includes('\0') && error('Job ID contains a null character', 'ID'),
    job.Name.includes('\0') && error('Job Name contains a null character', 'Name'),
    count > MOST_ALLOCATIONS && error(`total count was greater than the limit: ${count} > ${MOST_ALLOCATIONS}`),
    canaries > MOST_ALLOCATIONS &&
      error(`total canary count was greater than the limit: ${canaries} > ${MOST_ALLOCATIONS}`),
    job.TaskGroups.length === 0 && error('Missing job task groups'),
    ...checkPlacement(job),
    ...checkPreferences(job, job.Type),
    ...inEach(job, 'Spreads', checkSpread),
    ...checkLaunch(job),
    checkPromotion(job),
    ...inEach(job, 'TaskGroups', (group) => [
      isRepeatedGroup(group.Name) && error(`The job already has a group named ${quote(group.Name)}`),
      ...checkGroup(group, job),
    ]),
  ];
}

function checkLaunch(job: Job): Finding[] {
  return [
    ...inBlock(job, 'Periodic', (periodic) => [
      periodic.Enabled &&
        !runsToCompletion(job) &&
        error('Periodic can only be used with "batch" or "sysbatch" scheduler'),
      ...(periodic.Enabled ? checkPeriodic(periodic) : []),
      periodic.Spec !== '' &&
        warning('cron is deprecated and may be removed in a future release. Use crons instead', 'Spec'),
    ]),
    ...inBlock(job, 'ParameterizedJob', ({ MetaRequired, MetaOptional }) => {
      const optional = new Set(MetaOptional);
      const both = MetaRequired?.filter((key) => optional.has(key)) ?? [];
      return [
        !runsToCompletion(job) && error('Parameterized job can only be used with "batch" or "sysbatch" scheduler'),
        both.length > 0 && error(`Required and optional meta keys should be disjoint. Both have: ${both.join(', ')}`),
      ];
    }),
  ];
}

const checkPeriodic = (periodic: Periodic): Finding[] => [
  periodic.Spec !== '' && periodic.Specs && error('Only cron or crons may be used'),
  periodic.Spec === '' && !periodic.Specs && error('Must specify a spec: cron or crons'),
  !isTimeZone(periodic.TimeZone) && error(`Invalid time zone ${quote(periodic.TimeZone)}`, 'TimeZone'),
  ...under([periodic.Spec ? 'Spec' : 'Specs'], checkCrons(cronsOf(periodic))),
];

const checkCrons = (expressions: readonly string[]): Finding[] =>
  expressions.length > MOST_CRONS
    ? [error(`A job may have ${MOST_CRONS} cron specs at most, not ${expressions.length}`)]
    : expressions.map(checkCron);

function checkCron(expression: string): Finding {
  if (expression.length > LONGEST_CRON) return error(`A cron spec may have ${LONGEST_CRON} characters at most`);
  try {
    parseCron(expression);
    return false;
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    return error(`Invalid cron spec ${quote(expression)}: ${cause.message}`);
  }
}

function checkPromotion({ TaskGroups }: Job): Finding {
  const promotes = TaskGroups.flatMap(({ Update }) => (Update?.Canary ? [Update.AutoPromote] : []));
  return (
    promotes.includes(true) &&
    promotes.includes(false) &&
    warning('auto_promote must be true for all groups to enable automatic promotion')
  );
}
