// How placement metrics tell of CSI volumes. The words are Nomad's, wherever it has some.

import type { StorageFault } from '../scheduling/explanation.ts';
import type { PlacementMetrics } from '../scheduling/placement.ts';
import type { CsiClaim } from './csi-claim.ts';

const NO_READER = 'is unschedulable or has exhausted its available reader claims';

export const CSI_REASONS = {
  missingVolume: (volume: string): string => `missing CSI Volume ${volume}`,
  missingPlugin: (plugin: string, nodeId: string): string => `CSI plugin ${plugin} is missing from client ${nodeId}`,
  unhealthyPlugin: (plugin: string, nodeId: string): string => `CSI plugin ${plugin} is unhealthy on client ${nodeId}`,
  volumeLimit: (plugin: string, nodeId: string): string =>
    `CSI plugin ${plugin} has the maximum number of volumes on client ${nodeId}`,
  topology: 'did not meet topology requirement',
  capability: (volume: string, modes: string): string => `CSI volume ${volume} does not offer ${modes}`,
  unschedulable: (volume: string, toRead: boolean): string =>
    `CSI volume ${volume} ${toRead ? NO_READER : 'is unschedulable or is read-only'}`,
  claimed: (volume: string, toRead: boolean): string =>
    `CSI volume ${volume} ${toRead ? NO_READER : 'has exhausted its available writer claims'}`,
} as const;

/** Follows a reason that will pass by itself, and is followed by what is awaited. */
export const WAITING_FOR = '; waiting for ';

/** After this many failures in a row, which take 15 s at least, nobody counts on a release any more. It is still tried. */
const MOST_FAILURES_AWAITED = 5;

export const isOverdue = ({ Failure }: Pick<CsiClaim, 'Failure'>): boolean =>
  (Failure?.Count ?? 0) >= MOST_FAILURES_AWAITED;

const reasonsIn = ({ ConstraintFiltered }: PlacementMetrics): string[] =>
  Object.keys(ConstraintFiltered ?? {}).filter(
    (reason) => /^(missing )?CSI /.test(reason) || reason === CSI_REASONS.topology,
  );

export const lacksStorage = (metrics: PlacementMetrics): boolean => reasonsIn(metrics).length > 0;

/** Whether some node lacks only what is on its way: a plugin that is starting, or a claim that is being freed. */
export const awaitsStorage = (metrics: PlacementMetrics): boolean =>
  reasonsIn(metrics).some((reason) => reason.includes(WAITING_FOR));

/** For a job that stands in its own way, which only a change to its file can mend. */
export function ruleBehind({ Kind, ID }: StorageFault): string | undefined {
  if (Kind === 'canary')
    return `A canary runs beside the allocation that it replaces, and the two cannot share "${ID}". Set canary = 0.`;
  if (Kind === 'earlier claim')
    return `An allocation of the earlier version has "${ID}" in another mode. Stop the job, and then run it.`;
  if (Kind !== 'own claim') return undefined;
  return `The job's allocations cannot share "${ID}" in these modes. Give each its own volume, or all a multi-node access_mode.`;
}
