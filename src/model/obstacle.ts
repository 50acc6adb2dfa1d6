import { sumBy } from '../base/collections.ts';
import type { PlacementFailures, PlacementMetrics } from './placement.ts';

/** Placement metrics name their reasons in words, which are part of Nomad's API. */
const MISSING_DRIVERS = 'missing drivers';
const PORT_COLLISION = /reserved port collision .*=(\d+)/;

/** The static ports that a group asked for and other allocations hold. */
export const takenPorts = ({ DimensionExhausted }: PlacementMetrics): number[] =>
  Object.keys(DimensionExhausted ?? {}).flatMap((reason) => PORT_COLLISION.exec(reason)?.slice(1).map(Number) ?? []);

export const lacksDrivers = ({ ConstraintFiltered }: PlacementMetrics): boolean =>
  Boolean(ConstraintFiltered?.[MISSING_DRIVERS]);

/** Whether every node refused some group for a missing driver or a taken port, which waiting does not mend. */
export const isHopeless = (failures: PlacementFailures): boolean =>
  Object.values(failures).some(({ NodesEvaluated, ConstraintFiltered, DimensionExhausted }) => {
    const collisions = Object.entries(DimensionExhausted ?? {}).filter(([reason]) => PORT_COLLISION.test(reason));
    const refusals = (ConstraintFiltered?.[MISSING_DRIVERS] ?? 0) + sumBy(collisions, ([, nodes]) => nodes);
    return refusals > 0 && refusals >= NodesEvaluated;
  });
