// nomadish tells an allocation's present health with the allocation. Nomad does not, so its nodes are asked.

import { UserError } from '../../base/errors.ts';
import type { Job } from '../../jobspec/types.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import { type CheckResults, declaredIn } from '../../model/services/check.ts';
import { healthFromChecks, lacksHealth, statusFromChecks } from '../../model/services/checked-health.ts';
import type { SeenRegistration } from '../../model/services/service.ts';
import type { Api } from '../api/api.ts';
import { readEach } from '../api/read-each.ts';
import { readChecks } from './details.ts';

/** Each takes a request, which a server passes on to the node. */
export const MOST_ALLOCATIONS_ASKED = 200;
/** For all of them together: a node that hangs must not keep a status from being shown. */
const PATIENCE_MS = 3000;

interface Asked {
  readonly ID: string;
  readonly Namespace: string;
}

/** By allocation. One is left out if its node does not answer, or the token may not ask. */
async function checksOfEach(api: Api, allocations: readonly Asked[]): Promise<Map<string, CheckResults>> {
  const deadline = AbortSignal.timeout(PATIENCE_MS);
  const answers = new Map<string, CheckResults>();
  const distinct = [...new Map(allocations.map((each) => [each.ID, each])).values()];
  await readEach(distinct.slice(0, MOST_ALLOCATIONS_ASKED), async (allocation) => {
    try {
      answers.set(allocation.ID, await readChecks(api, allocation, deadline));
    } catch (error) {
      if (!(error instanceof UserError || deadline.aborted)) throw error;
    }
  });
  return answers;
}

export async function allocationsWithHealth(
  api: Api,
  all: readonly AllocationStub[],
  job?: Job,
): Promise<AllocationStub[]> {
  const answers = await checksOfEach(
    api,
    all.filter((each) => lacksHealth(each) && mayHaveChecks(each, job)),
  );
  return all.map((each) => ({ ...each, Health: each.Health ?? healthFromChecks(each, answers.get(each.ID)) }));
}

const mayHaveChecks = ({ JobVersion, TaskGroup }: AllocationStub, job: Job | undefined): boolean =>
  job?.Version !== JobVersion ||
  job.TaskGroups.some((group) => group.Name === TaskGroup && declaredIn(group).length > 0);

export async function instancesWithHealth(
  api: Api,
  instances: readonly SeenRegistration[],
): Promise<SeenRegistration[]> {
  const asked = instances.flatMap(({ AllocID, Namespace, Health }) => (Health ? [] : { ID: AllocID, Namespace }));
  const answers = await checksOfEach(api, asked);
  return instances.map((each) => ({
    ...each,
    Health: each.Health ?? statusFromChecks(each, answers.get(each.AllocID)),
  }));
}
