import { type ScalingPolicy, scalingPoliciesOf } from '../../model/jobs/scaling-policy.ts';
import type { State } from '../../state/tables.ts';

export interface NamespacedPolicy extends ScalingPolicy {
  readonly Namespace: string;
}

/** They are read from the jobs, so that they cannot fall out of step. A child only repeats its parent's. */
export const scalingPoliciesIn = (state: State, namespace?: string): NamespacedPolicy[] =>
  state.jobs
    .find({ namespace, scales: true })
    .filter(({ ParentID }) => !ParentID)
    .flatMap((job) => scalingPoliciesOf(job).map((policy) => ({ ...policy, Namespace: job.Namespace })));

export const scalingPolicyWithId = (state: State, id: string): NamespacedPolicy | undefined =>
  scalingPoliciesIn(state).find(({ ID }) => ID === id);
