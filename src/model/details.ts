import type { Allocation } from './allocations/allocation.ts';
import type { AllocationUsage, HostUsage } from './allocations/usage.ts';
import type { Node } from './nodes/node.ts';
import type { Evaluation } from './scheduling/evaluation.ts';
import type { CheckResults } from './services/check.ts';
import type { CsiVolumeInUse } from './volumes/csi-volume.ts';

/** Something that only a node can tell. A status is worth showing without it, so a failure is a value. */
export type Reading<Value> =
  { readonly value: Value; readonly failure?: undefined } | { readonly value?: undefined; readonly failure: string };

/** What `alloc status` shows. A reading is absent if there was nothing to ask. */
export interface AllocationDetails {
  readonly allocation: Allocation;
  /** The evaluation that will replace it. */
  readonly followUp?: Reading<Evaluation>;
  readonly usage?: Reading<AllocationUsage>;
  readonly checks?: Reading<CheckResults>;
  /** Those of its volumes that are still registered. */
  readonly csiVolumes?: Reading<readonly CsiVolumeInUse[]>;
}

/** What `node status` shows of one node. */
export interface NodeDetails {
  readonly node: Node;
  readonly allocations: readonly Allocation[];
  readonly host?: Reading<HostUsage>;
  /** Of the allocations that run. */
  readonly usages?: Reading<readonly AllocationUsage[]>;
}
