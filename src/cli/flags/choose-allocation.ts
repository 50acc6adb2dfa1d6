import { Args, Flags } from '@oclif/core';
import type { Api } from '../../client/api/api.ts';
import { allocationOfJob } from '../../client/logs/logs.ts';
import { resolveAllocation } from '../../client/lookup/resolve.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';

export const allocationArg = Args.string({ required: true, description: 'An id, the start of one, or a name' });

export const anyOfJobFlags = {
  job: Flags.boolean({ summary: 'Take the first argument as a job, and use its newest allocation' }),
  group: Flags.string({ summary: 'With -job, choose among the allocations of this group', dependsOn: ['job'] }),
};

export const chooseAllocation = async (
  api: Api,
  wanted: string,
  { job, group }: { readonly job: boolean; readonly group?: string },
): Promise<AllocationStub> =>
  job ? allocationOfJob(api, wanted, group) : (await resolveAllocation(api, wanted)).record;
