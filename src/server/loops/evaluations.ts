import { isClockSetBackSince } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { fromTimestamp, MILLISECOND, toTimestamp } from '../../base/time.ts';
import { launchesJobs } from '../../model/jobs/launch.ts';
import { type JobKey, jobKey } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import type { Plan } from '../../scheduler/plan.ts';
import { schedule } from '../../scheduler/schedule.ts';
import { putWish } from '../allocations/allocations.ts';
import { currentDeployment } from '../deployments/deployments.ts';
import { putQueued } from '../jobs/summaries.ts';
import { schedulerConfigOf } from '../scheduling/config.ts';
import { blockedAfter, closeEvaluation, requestEvaluation, requestEvaluations } from '../scheduling/evaluations.ts';
import { jobView } from '../scheduling/job-view.ts';
import type { Transaction } from '../transaction.ts';
import type { Loop, Work } from './runner.ts';

/** Takes one evaluation in each pass. The scheduler runs inside the write, so its plan can never be stale. */
export const evaluationLoop: Loop = {
  name: 'evaluation',
  cause: 'PlanResult',
  wakesOn: ['evaluations', 'settings'],

  pass(tx, begin) {
    if (schedulerConfigOf(tx).PauseEvalBroker) return undefined;
    const due = { status: 'pending', due_ms: { atMost: Math.round(tx.now / MILLISECOND) } };
    const next = tx.evaluations.find(due, { by: ['priority DESC', 'create_index'], limit: 1 })[0] ?? strandedRetry(tx);
    if (next) {
      begin(workOn(next));
      return void evaluate(tx, next);
    }
    const [delayed] = tx.evaluations.find({ status: 'pending' }, { by: ['due_ms'], limit: 1 });
    return fromTimestamp(delayed?.WaitUntil);
  },
};

/** A retry that was put off before the clock was set back, and would now wait that much longer. */
function strandedRetry(tx: Transaction): Evaluation | undefined {
  const isStranded = ({ ModifyTime }: Evaluation): boolean => isClockSetBackSince(ModifyTime, tx.now);
  const [latest] = tx.evaluations.find({ status: 'pending' }, { by: ['changed_ms DESC'], limit: 1 });
  if (!latest || !isStranded(latest)) return undefined;
  return tx.evaluations
    .find({ status: 'pending' })
    .find((each) => each.TriggeredBy === 'alloc-reschedule' && isStranded(each));
}

function evaluate(tx: Transaction, evaluation: Evaluation): void {
  const view = jobView(tx, evaluation);
  if (view.job && launchesJobs(view.job)) {
    closeEvaluation(tx, evaluation, 'complete', 'the job only launches others');
    return;
  }
  // A blocked evaluation runs more than once, and must not pick the same ids again.
  const seed = `${evaluation.ID}/${tx.index}`;
  const awaitedIds = new Set(tx.evaluations.distinct('key', { job: jobKey(evaluation), status: 'pending' }));
  const plan = schedule(view, { evaluationId: evaluation.ID, now: tx.now, seed, awaitedIds });
  commitPlan(tx, evaluation, plan);
  recordOutcome(tx, evaluation, plan);
  if (!view.job || view.job.Stop) cancelRetries(tx, evaluation);
}

/** A retry can be an hour away, and would keep the history of a stopped job from being collected until then. */
function cancelRetries(tx: Transaction, job: JobKey): void {
  for (const waiting of tx.evaluations.find({ job: jobKey(job), status: 'pending' })) {
    if (waiting.TriggeredBy === 'alloc-reschedule') closeEvaluation(tx, waiting, 'canceled', 'the job was stopped');
  }
}

const workOn = ({ ID, JobID }: Evaluation): Work => ({
  name: `Evaluation ${ID} of job "${JobID}"`,
  giveUp(tx, error) {
    const evaluation = tx.evaluations.get(ID);
    if (evaluation?.Status !== 'pending') return false;
    closeEvaluation(tx, evaluation, 'failed', `the scheduler failed: ${messageOf(error)}`);
    return true;
  },
});

function commitPlan(tx: Transaction, evaluation: Evaluation, plan: Plan): void {
  for (const deployment of plan.deployments) tx.deployments.put(deployment);
  for (const allocation of [...plan.changed, ...plan.created]) putWish(tx, allocation);
  requestEvaluations(tx, plan.annotations.PreemptedAllocs ?? [], 'preemption');
  for (const { evaluationId, trigger, at } of plan.followUps) {
    requestEvaluation(tx, evaluation, trigger, {
      ID: evaluationId,
      PreviousEval: evaluation.ID,
      WaitUntil: toTimestamp(at),
      StatusDescription: `created for delayed ${trigger === 'max-disconnect-timeout' ? 'disconnect timeout' : 'rescheduling'}`,
    });
  }
  const summary = tx.summaries.get(jobKey(evaluation));
  if (summary) putQueued(tx, summary, plan.queued);
}

/** What could not be placed waits in the job's one blocked evaluation, which `settle` wakes when room appears. */
function recordOutcome(tx: Transaction, evaluation: Evaluation, plan: Plan): void {
  for (const earlier of tx.evaluations.find({ job: jobKey(evaluation), status: 'blocked' })) {
    closeEvaluation(tx, earlier, 'canceled', 'a newer evaluation of the job took its place');
  }
  const FailedTGAllocs = Object.keys(plan.failures).length > 0 ? plan.failures : undefined;
  const evaluated: Evaluation = {
    ...evaluation,
    FailedTGAllocs,
    DeploymentID: currentDeployment(tx, evaluation)?.ID,
    QueuedAllocations: plan.queued,
    PlanAnnotations: plan.annotations,
    SnapshotIndex: tx.index - 1,
  };
  if (FailedTGAllocs && evaluation.TriggeredBy === 'queued-allocs') {
    tx.evaluations.put({ ...evaluated, Status: 'blocked', ModifyTime: tx.now });
    return;
  }
  const blocked =
    FailedTGAllocs && requestEvaluation(tx, evaluation, 'queued-allocs', blockedAfter(evaluation.ID, FailedTGAllocs));
  closeEvaluation(tx, { ...evaluated, BlockedEval: blocked?.ID }, 'complete');
}
