import { isDeepStrictEqual } from 'node:util';
import type { Job, TaskGroup } from '../../jobspec/types.ts';

/** A `scaling` block, which an autoscaler reads as a record of its own. */
export type ScalingPolicy = NonNullable<TaskGroup['Scaling']>;

const policiesIn = ({ TaskGroups }: Job): ScalingPolicy[] =>
  TaskGroups.flatMap(({ Scaling, Tasks }) =>
    [Scaling ?? [], ...Tasks.map((task) => task.ScalingPolicies ?? [])].flat(),
  );

/** Those of a stopped job are off, or an autoscaler would go on scaling it. */
export const scalingPoliciesOf = (job: Job): ScalingPolicy[] =>
  policiesIn(job).map((policy) => (job.Stop ? { ...policy, Enabled: false } : policy));

/** Gives each policy its id and indexes. It keeps them from version to version, and `ModifyIndex` until it changes. */
export function withPolicyIds(job: Job, previous: Job | undefined, index: number, newId: () => string): Job {
  if (policiesIn(job).length === 0) return job;
  const earlier = previous ? policiesIn(previous) : [];
  const identified = (policy: ScalingPolicy): ScalingPolicy => {
    const before = earlier.find(({ Type, Target }) => Type === policy.Type && isDeepStrictEqual(Target, policy.Target));
    if (!before?.ID) return { ...policy, ID: newId(), CreateIndex: index, ModifyIndex: index };
    const kept = { ...policy, ID: before.ID, CreateIndex: before.CreateIndex, ModifyIndex: before.ModifyIndex };
    return isDeepStrictEqual(kept, before) && job.Stop === previous?.Stop ? kept : { ...kept, ModifyIndex: index };
  };
  const TaskGroups = job.TaskGroups.map((group) => ({
    ...group,
    Scaling: group.Scaling && identified(group.Scaling),
    Tasks: group.Tasks.map((task) => ({ ...task, ScalingPolicies: task.ScalingPolicies?.map(identified) ?? null })),
  }));
  return { ...job, TaskGroups };
}
