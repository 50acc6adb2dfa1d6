import type { Job } from '../jobspec/types.ts';

/** Its work is done once its tasks have exited. */
export const runsToCompletion = ({ Type }: { readonly Type: string }): boolean =>
  Type === 'batch' || Type === 'sysbatch';

export const runsOnEveryNode = ({ Type }: Pick<Job, 'Type'>): boolean => Type === 'system' || Type === 'sysbatch';
