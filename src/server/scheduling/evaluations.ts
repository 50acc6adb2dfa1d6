import { type JobKey, jobKey, UNSTORED } from '../../model/record.ts';
import type { Evaluation, EvaluationTrigger } from '../../model/scheduling/evaluation.ts';
import type { Transaction } from '../transaction.ts';

/** For an evaluation of a job that is gone, which can only stop things. */
const PURGED_JOB = { Type: 'service', Priority: 50, JobModifyIndex: undefined };

/** Of one job. Those with a time of their own do not count: each is the only one that some allocation will get. */
export const MOST_WAITING_EVALUATIONS = 16;

export function requestEvaluation(
  tx: Transaction,
  { Namespace, JobID }: JobKey,
  trigger: EvaluationTrigger,
  details: Partial<Evaluation> = {},
): Evaluation {
  const { Type, Priority, JobModifyIndex } = tx.jobs.get(jobKey({ Namespace, JobID })) ?? PURGED_JOB;
  const evaluation = tx.evaluations.put({
    ...UNSTORED,
    ID: tx.newId(),
    Namespace,
    JobID,
    Type,
    Priority,
    JobModifyIndex,
    TriggeredBy: trigger,
    Status: 'pending',
    CreateTime: tx.now,
    ModifyTime: tx.now,
    ...details,
  });
  shortenQueue(tx, evaluation);
  return evaluation;
}

/** The details of the evaluation in which what could not be placed waits. */
export const blockedAfter = (PreviousEval: string, FailedTGAllocs: Evaluation['FailedTGAllocs']) =>
  ({
    TriggeredBy: 'queued-allocs',
    Status: 'blocked',
    StatusDescription: 'created to place remaining allocations',
    PreviousEval,
    FailedTGAllocs,
  }) as const;

/** Any evaluation does all that a job needs. The last in line gives way, so that the job does not lose its turn. */
function shortenQueue(tx: Transaction, newest: Evaluation): void {
  const waiting = tx.evaluations.find({ job: jobKey(newest), status: 'pending', due_ms: 0 }, { by: ['create_index'] });
  if (waiting.length <= MOST_WAITING_EVALUATIONS) return;
  for (const surplus of waiting.filter(({ ID }) => ID !== newest.ID).slice(MOST_WAITING_EVALUATIONS - 1))
    closeEvaluation(tx, surplus, 'canceled', 'a newer evaluation of the job took its place');
}

/** One evaluation for each job that the records belong to. */
export const requestEvaluations = (
  tx: Transaction,
  records: readonly JobKey[],
  trigger: EvaluationTrigger,
  details?: Partial<Evaluation>,
): Evaluation[] =>
  [...new Map(records.map((record) => [jobKey(record), record])).values()].map((job) =>
    requestEvaluation(tx, job, trigger, details),
  );

export function closeEvaluation(
  tx: Transaction,
  evaluation: Evaluation,
  Status: 'complete' | 'failed' | 'canceled',
  StatusDescription?: string,
): void {
  tx.evaluations.put({ ...evaluation, Status, StatusDescription, ModifyTime: tx.now });
}
