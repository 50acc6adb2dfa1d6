import { HOUR, type Nanos } from '../../base/time.ts';

/** For how long a record is kept once it has ended. Allocations go by the thresholds of evaluations, as in Nomad. */
export interface Retention {
  readonly jobs: Nanos;
  readonly evaluations: Nanos;
  readonly batchEvaluations: Nanos;
  readonly deployments: Nanos;
  readonly nodes: Nanos;
}

export const DEFAULT_RETENTION: Nanos = 7 * 24 * HOUR;

/** What `system gc` collects with. */
export const NO_RETENTION: Retention = { jobs: 0, evaluations: 0, batchEvaluations: 0, deployments: 0, nodes: 0 };

/** How many records a collection removed. */
export interface Collected {
  readonly Jobs: number;
  readonly Allocations: number;
  readonly Evaluations: number;
  readonly Deployments: number;
  readonly Nodes: number;
}
