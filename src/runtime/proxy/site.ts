import { didYouMean } from '../../base/words.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import { innerPort } from '../task/environment.ts';
import { StartFailure } from '../task/start-failure.ts';
import type { MeshCatalog } from './mesh-catalog.ts';

/** What planning needs to know of where a proxy was placed. */
export interface Site {
  readonly bindAddress: string;
  readonly catalog: MeshCatalog;
  /** A number is itself, and a label is its port as the group's tasks see it. */
  readonly portOf: (label: string) => number;
}

export function portFinder({ AllocatedResources }: Allocation): Site['portOf'] {
  const ports = new Map((AllocatedResources.Shared.Ports ?? []).map((port) => [port.Label, innerPort(port)]));
  return (label) => {
    const port = ports.get(label) ?? (/^\+?\d+$/.test(label) ? Number(label) : undefined);
    if (port !== undefined) return port;
    const hint = didYouMean(label, ports.keys());
    throw new StartFailure(
      'validation',
      `The proxy needs the port "${label}", which the group's network lacks.${hint}`,
    );
  };
}
