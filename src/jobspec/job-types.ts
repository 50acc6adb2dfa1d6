import type { Job } from './types.ts';

/** Its work is done once its tasks have exited. */
export const runsToCompletion = ({ Type }: { readonly Type: string }): boolean =>
  Type === 'batch' || Type === 'sysbatch';

/** Each of its allocations belongs to a node: a drain stops it last, and does not move it. */
export const runsOnEveryNode = ({ Type }: Pick<Job, 'Type'>): boolean => Type === 'system' || Type === 'sysbatch';
