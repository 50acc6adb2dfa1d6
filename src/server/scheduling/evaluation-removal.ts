import { UserError } from '../../base/errors.ts';
import { jobKey } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import type { State } from '../../state/tables.ts';
import { evaluationById } from '../lookups.ts';
import type { Server } from '../server.ts';
import { schedulerConfigOf } from './config.ts';

export interface Removal {
  readonly Count: number;
  readonly Index: number;
}

/** All of them, or none. */
export const deleteEvaluations = (server: Server, ids: readonly string[]): Promise<Removal> =>
  deleting(server, (state) =>
    [...new Set(ids)].map((id) => {
      const evaluation = evaluationById(state, id);
      if (isSafeToDelete(state, evaluation)) return evaluation;
      throw new UserError(`eval ${id} is not safe to delete`, {
        code: 'conflict',
        why: 'It placed allocations that its job still goes by.',
      });
    }),
  );

/** In every namespace. Those that are not safe to delete are passed over. */
export const deleteEvaluationsWhere = (server: Server, matches: (each: Evaluation) => boolean): Promise<Removal> =>
  deleting(server, (state) => state.evaluations.find().filter((each) => matches(each) && isSafeToDelete(state, each)));

const deleting = (server: Server, choose: (state: State) => Evaluation[]): Promise<Removal> =>
  server.write('EvaluationUpdated', (tx) => {
    if (!schedulerConfigOf(tx).PauseEvalBroker) {
      throw new UserError('eval broker is enabled; eval broker must be paused to delete evals', {
        code: 'conflict',
        next: 'Pause it with: nomadish operator scheduler set-config -pause-eval-broker=true',
      });
    }
    const chosen = choose(tx);
    for (const evaluation of chosen) tx.evaluations.delete(evaluation);
    return { Count: chosen.length, Index: tx.index };
  });

function isSafeToDelete(state: State, evaluation: Evaluation): boolean {
  const job = state.jobs.get(jobKey(evaluation));
  if (!job || job.Status === 'dead') return true;
  const placed = { evaluation: evaluation.ID };
  return !state.allocations.has({ ...placed, ended: false }) && !state.allocations.has({ ...placed, wanted: true });
}
