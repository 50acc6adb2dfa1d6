import { UserError } from '../../base/errors.ts';
import type { Job, WrittenJob } from '../../jobspec/types.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import type { Explanation } from '../../model/scheduling/explanation.ts';
import { lacksDrivers, takenPorts } from '../../model/scheduling/obstacle.ts';
import type { PlacementFailures } from '../../model/scheduling/placement.ts';
import { formatShortExplanation } from '../scheduling/explanation.ts';
import { formatPlacementFailures } from '../scheduling/placement.ts';
import { printable } from '../text/layout.ts';

/** `why` comes from `explainUnplaced`. */
export const refusalToSubmit = (job: WrittenJob, why: string, advice: readonly string[]): UserError =>
  new UserError(printable(`Job "${job.ID}" cannot be placed.`), {
    code: 'conflict',
    why,
    next: [...advice, 'Nothing was changed. To submit it anyway and let it wait, add -detach.'].join('\n'),
  });

/** The scheduler's reasons, then what they mean where they only hint at it. */
export function explainUnplaced(
  job: Job | WrittenJob,
  failures: PlacementFailures,
  nodes: readonly NodeStub[],
  explanation: Explanation | undefined,
): string {
  const meanings = Object.entries(failures).flatMap(([group, metrics]) => {
    const tasks = job.TaskGroups?.find(({ Name }) => Name === group)?.Tasks ?? [];
    return [
      ...takenPorts(metrics).map((port) => `Port ${port} is taken by another allocation, or reserved.`),
      ...(lacksDrivers(metrics) ? tasks.flatMap(({ Driver }) => whyNoDriver(Driver ?? '', nodes)) : []),
    ];
  });
  return [formatPlacementFailures(failures), ...new Set(meanings.map(printable)), formatShortExplanation(explanation)]
    .filter(Boolean)
    .join('\n');
}

function whyNoDriver(driver: string, nodes: readonly NodeStub[]): string[] {
  if (nodes.length === 0 || nodes.some(({ Drivers }) => Drivers?.[driver]?.Healthy)) return [];
  const reason = nodes.map(({ Drivers }) => Drivers?.[driver]?.HealthDescription).find(Boolean);
  return [reason ? `The ${driver} driver is not available: ${reason}` : `No node has a driver called "${driver}".`];
}
