import type { MissingVolume, StorageFault } from '../../model/scheduling/explanation.ts';
import { WAITING_FOR } from '../../model/volumes/csi-obstacle.ts';

/** Why a node will not do. */
export interface Refusal {
  /** `filtered`: it is the wrong node. `exhausted`: it would do if something else left. */
  readonly kind: 'filtered' | 'exhausted';
  /** In Nomad's words, under which the metrics count it. */
  readonly reason: string;
  /** What was looked at, if `reason` says more than that. */
  readonly check?: string;
  readonly wanted: string;
  /** Undefined if the node has nothing of the kind. */
  readonly actual: string | undefined;
  /** All that the node has, if even that is less than is wanted. */
  readonly capacity?: string;
  readonly missingVolume?: MissingVolume;
  readonly storage?: StorageFault;
  /** Set if it goes by itself. */
  readonly passes?: boolean;
}

const refusal =
  (kind: Refusal['kind']) =>
  (reason: string, wanted: string, actual: string | undefined): Refusal => ({ kind, reason, wanted, actual });

export const filtered = refusal('filtered');
export const exhausted = refusal('exhausted');

export const passing = (lasting: Refusal, awaited: string): Refusal => ({
  ...lasting,
  reason: lasting.reason + WAITING_FOR + awaited,
  passes: true,
});
