import type { Clock } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import type { Log } from '../../../base/log.ts';
import { MINUTE, type Nanos } from '../../../base/time.ts';
import { sleep } from '../../waiting.ts';
import { ALLOCATION_LABEL, CLUSTER_LABEL, RUN_LABEL } from './container-spec.ts';
import { isRefusal } from './engine.ts';
import type { EngineMonitor } from './engine-monitor.ts';

const SWEEP_INTERVAL: Nanos = 5 * MINUTE;

export interface SweepOptions {
  readonly clusterId: string;
  /** Whether some node has it in hand, or will when it starts. That is so before its first container is made. */
  isAttended(allocationId: string): boolean;
  readonly clock: Clock;
  readonly log: Log;
  readonly closed: AbortSignal;
}

interface Listed {
  readonly Id: string;
  readonly Labels: Readonly<Record<string, string>>;
}

/** Removes this cluster's containers that nobody will come back for: whenever the engine appears, and now and then. */
export async function keepSweeping(monitor: EngineMonitor, options: SweepOptions): Promise<void> {
  const { clock, log, closed } = options;
  const sweepIfThere = async (): Promise<void> => {
    if (monitor.health.state !== 'healthy') return;
    await sweep(monitor, options).catch((error: unknown) => {
      if (!closed.aborted) log.warn(`Cannot look for leftover containers: ${messageOf(error)}`);
    });
  };
  monitor.onChange(() => void sweepIfThere());
  while (!closed.aborted) {
    await sweepIfThere();
    await sleep(clock, SWEEP_INTERVAL, closed);
  }
}

async function sweep({ engine }: EngineMonitor, options: SweepOptions): Promise<void> {
  const { clusterId, isAttended, log, closed: signal } = options;
  const filters = JSON.stringify({ label: [`${CLUSTER_LABEL}=${clusterId}`] });
  const ours = await engine.call<Listed[]>('GET', '/containers/json', { query: { all: 'true', filters }, signal });
  // Tasks go before the container whose network they are in.
  const isTask = ({ Labels }: Listed): number => Number(RUN_LABEL in Labels);
  for (const { Id, Labels } of ours.toSorted((a, b) => isTask(b) - isTask(a))) {
    const allocationId = Labels[ALLOCATION_LABEL];
    if (Labels[CLUSTER_LABEL] !== clusterId || !allocationId || isAttended(allocationId)) continue;
    try {
      await engine.call('DELETE', `/containers/${Id}`, { query: { force: 'true', v: 'true' }, signal });
      log.info(`Removed a leftover container of allocation ${allocationId}`);
    } catch (error) {
      signal.throwIfAborted();
      if (!isRefusal(error, 404)) log.warn(`Cannot remove the leftover container ${Id}: ${messageOf(error)}`);
    }
  }
}
