import type { Job } from '../../jobspec/types.ts';
import type { Suggest } from '../text/shell.ts';

/** A `job dispatch` with a place for everything that the job requires. */
export function dispatchCommand(jobId: string, parameters: Job['ParameterizedJob'], suggest: Suggest): string {
  const meta = (parameters?.MetaRequired ?? []).flatMap((name) => ['-meta', `${name}=VALUE`]);
  const payload = parameters?.Payload === 'required' ? ['FILE'] : [];
  return suggest('job dispatch', meta, jobId, ...payload);
}
