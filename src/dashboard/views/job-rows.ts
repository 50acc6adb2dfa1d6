import { groupBy } from '../../base/collections.ts';
import { plural } from '../../base/words.ts';
import { isLive, isWanted } from '../../model/allocations/allocation.ts';
import { type Deployment, isActive } from '../../model/jobs/deployment.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import type { Row, Snapshot, WatchedJob } from '../model/model.ts';
import { eventCell } from './allocation-columns.ts';
import { type Condition, type Tone, worstFirst } from './columns.ts';
import { deploymentCondition, progressOf, revertedOf } from './deployment-rows.ts';
import { countUnplaced, whyUnplaced } from './unplaced.ts';

export interface JobRow {
  readonly job: WatchedJob;
  readonly condition: Condition;
  /** The reason for its condition, if it needs one. */
  readonly note: string;
  readonly running: number;
  /** Those that are live, should be, or wait for a place. */
  readonly wanted: number;
}

interface Facts {
  /** Failures first. */
  readonly allocations: readonly Row[];
  readonly children: readonly WatchedJob[];
  readonly deployment: Deployment | undefined;
  readonly reverted: Deployment | undefined;
  readonly waiting: Evaluation | undefined;
}

export const launches = ({ Periodic, ParameterizedJob }: WatchedJob): boolean => Periodic || ParameterizedJob;

/** Those that need attention first. */
export function jobRows(
  jobs: Snapshot['jobs'],
  rows: Snapshot['rows'],
  deployments: Snapshot['deployments'],
  unplaced: Snapshot['unplaced'],
): JobRow[] {
  const allocationsOf = groupBy(rows, ({ allocation }) => jobKey(allocation));
  const childrenOf = groupBy(jobs, ({ Namespace, ParentID }) => jobKey({ Namespace, JobID: ParentID ?? '' }));
  const [deploymentsOf, waitingOf] = [groupBy(deployments, jobKey), groupBy(unplaced, jobKey)];
  return worstFirst(
    jobs.map((job) => {
      const key = jobKey(keyOfJob(job));
      const [allocations = [], children = []] = [allocationsOf.get(key), childrenOf.get(key)];
      const [deployment, waiting] = [deploymentsOf.get(key)?.[0], waitingOf.get(key)?.[0]];
      const reverted = revertedOf(job, deploymentsOf.get(key) ?? []);
      const due = allocations.filter(({ allocation, standing }) => standing !== 'ended' && isWanted(allocation));
      return {
        job,
        ...judge(job, { allocations, children, deployment, reverted, waiting }),
        running: due.filter(({ allocation }) => isLive(allocation) && allocation.ClientStatus === 'running').length,
        wanted: due.length + (waiting ? countUnplaced(waiting) : 0),
      };
    }),
  );
}

const verdict = (word: string, tone: Tone, note = ''): Pick<JobRow, 'condition' | 'note'> => ({
  condition: { word, tone },
  note,
});

function judge(job: WatchedJob, facts: Facts): ReturnType<typeof verdict> {
  const { allocations, children, deployment, reverted, waiting } = facts;
  const [worst] = allocations;
  if (worst?.standing === 'failing')
    return verdict(job.Status === 'dead' ? 'failed' : 'failing', 'bad', eventCell(worst));
  if (job.Stop) return worst && worst.standing !== 'ended' ? verdict('stopping', 'busy') : verdict('stopped', 'over');
  if (waiting) return verdict('unplaced', 'bad', whyUnplaced(waiting));
  // Once its allocations are collected, nothing says how it ended.
  if (job.Status === 'dead') return verdict(worst ? 'complete' : 'dead', 'over');
  if (deployment && isActive(deployment)) {
    const { healthy, desired } = progressOf(deployment);
    const { word } = deploymentCondition(deployment);
    const stage = { running: `${healthy} of ${desired} healthy`, promotable: 'awaits promotion' }[word] ?? word;
    return verdict('deploying', 'busy', `v${deployment.JobVersion}: ${stage}`);
  }
  if (reverted && (deployment === reverted || deployment?.Status !== 'failed'))
    return verdict('reverted', 'busy', `v${reverted.JobVersion} failed, and was rolled back`);
  // One from before the job was last submitted says nothing of this version.
  if (deployment?.Status === 'failed' && deployment.ModifyTime >= job.SubmitTime)
    return verdict('failing', 'bad', `v${deployment.JobVersion}: ${deployment.StatusDescription}`);
  if (launches(job)) {
    const live = children.filter(({ Status }) => Status !== 'dead').length;
    return verdict('ready', 'good', `${plural(children.length, 'job')} launched${live ? `, ${live} live` : ''}`);
  }
  if (worst?.standing === 'pending') return verdict('starting', 'busy', eventCell(worst));
  if (worst?.standing !== 'running') return verdict(job.Status, 'busy', 'No allocation is live');
  return verdict('running', 'good');
}
