import { withConnect } from './connect/inject.ts';
import { withDefaults } from './defaults.ts';
import { deriveInGroup, remainderOf, withIdentities } from './derive.ts';
import { withImpliedConstraints } from './implied-constraints.ts';
import { inherit, isLongRunning } from './inherit.ts';
import { job as jobBlock } from './schema/job.ts';
import type { Job, WrittenJob } from './types.ts';

/**
 * The job as Nomad's server would store it. It need not be valid: that is `validateJob`'s question.
 * Completing a job that is complete changes nothing, and the server's own fields are kept as they came.
 */
export function completeJob(written: WrittenJob): Job {
  const job = withDefaults(jobBlock, inherit(written));
  return {
    ...job,
    Update: remainderOf(written.Update || isLongRunning(job.Type) ? job.Update : undefined),
    TaskGroups: withImpliedConstraints(
      job.TaskGroups.map((group) => withIdentities(withConnect(deriveInGroup(group, job), job))),
    ),
  };
}
