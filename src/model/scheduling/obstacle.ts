import { awaitsStorage, lacksStorage } from '../volumes/csi-obstacle.ts';
import type { PlacementFailures, PlacementMetrics } from './placement.ts';

/** Placement metrics name their reasons in words, which are part of Nomad's API. */
const MISSING_DRIVERS = 'missing drivers';
const MISSING_NETWORK = 'missing network';
export const MISSING_HOST_VOLUMES = 'missing compatible host volumes';
/** What a service of the `consul` provider implies. */
export const CONSUL_CHECK = { Check: '${attr.consul.version}', Wanted: 'semver >= 1.8.0' };
const PORT_COLLISION = /reserved port collision .*=(\d+)/;

/** The static ports that a group asked for and other allocations hold. */
export const takenPorts = ({ DimensionExhausted }: PlacementMetrics): number[] =>
  Object.keys(DimensionExhausted ?? {}).flatMap((reason) => PORT_COLLISION.exec(reason)?.slice(1).map(Number) ?? []);

export const lacksDrivers = ({ ConstraintFiltered }: PlacementMetrics): boolean =>
  Boolean(ConstraintFiltered?.[MISSING_DRIVERS]);

const lacksNetwork = ({ ConstraintFiltered }: PlacementMetrics): boolean =>
  Boolean(ConstraintFiltered?.[MISSING_NETWORK]);

const lacksVolumes = ({ ConstraintFiltered }: PlacementMetrics): boolean =>
  Boolean(ConstraintFiltered?.[MISSING_HOST_VOLUMES]);

/**
 * Whether a group lacks a driver, a network, a volume or its static port, and no node is merely full or about to be ready.
 * Waiting does not mend that.
 */
export const isHopeless = (failures: PlacementFailures): boolean =>
  Object.values(failures).some((metrics) => {
    const isAnyNodeFull = Object.keys(metrics.DimensionExhausted ?? {}).some((reason) => !PORT_COLLISION.test(reason));
    const lacksSomething = [lacksDrivers, lacksNetwork, lacksVolumes, lacksStorage].some((lacks) => lacks(metrics));
    return !isAnyNodeFull && !awaitsStorage(metrics) && (lacksSomething || takenPorts(metrics).length > 0);
  });
