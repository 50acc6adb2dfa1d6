import type { Evaluation, EvaluationTrigger } from '../model/evaluation.ts';
import { type JobKey, jobKey, UNSTORED } from '../model/record.ts';
import type { Transaction } from './transaction.ts';

/** For an evaluation of a job that is gone, which can only stop things. */
const PURGED_JOB = { Type: 'service', Priority: 50, JobModifyIndex: undefined };

export function requestEvaluation(
  tx: Transaction,
  { Namespace, JobID }: JobKey,
  trigger: EvaluationTrigger,
  details: Partial<Evaluation> = {},
): Evaluation {
  const { Type, Priority, JobModifyIndex } = tx.jobs.get(jobKey({ Namespace, JobID })) ?? PURGED_JOB;
  return tx.evaluations.put({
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
