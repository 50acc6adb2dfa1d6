import type { ScalingPolicy } from '../../model/jobs/scaling-policy.ts';
import { shortId } from '../../model/record.ts';
import { type Api, route } from '../api/api.ts';
import { hint } from '../api/hint.ts';
import { onlyOne, unknown } from '../lookup/choose.ts';

export type PolicyStub = Pick<ScalingPolicy, 'ID' | 'Enabled' | 'Type' | 'Target'>;

export const listScalingPolicies = async (
  api: Api,
  { job, type }: { readonly job?: string; readonly type?: string } = {},
): Promise<PolicyStub[]> => (await api.get<PolicyStub[] | null>('/v1/scaling/policies', { job, type })) ?? [];

/** The policy of the job with this id, or else the only one whose id begins so. */
export async function resolveScalingPolicy(api: Api, wanted: string): Promise<ScalingPolicy> {
  const policies = await listScalingPolicies(api);
  const ofJob = policies.filter(({ Target }) => Target?.Job === wanted);
  const begun = policies.filter(({ ID }) => wanted && ID.startsWith(wanted.toLowerCase()));
  const describe = ({ ID, Type, Target }: PolicyStub): string =>
    `${shortId(ID)}  ${Type} for ${Target?.Job}.${Target?.Group}`;
  const found = onlyOne(ofJob.length > 0 ? ofJob : begun, { noun: 'scaling block', wanted, describe });
  if (found) return api.get(route`/v1/scaling/policy/${found.ID}`);
  const jobs = policies.flatMap(({ Target }) => Target?.Job ?? []);
  throw unknown('scaling policy', wanted, jobs, `List them with: ${hint(api, 'scaling policy list')}`);
}
