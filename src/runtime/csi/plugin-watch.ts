import type { Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { MILLISECOND, type Nanos, SECOND, type Timestamp, toTimestamp } from '../../base/time.ts';
import type { CsiInfo, PluginBlock, PluginRole } from '../../model/volumes/csi-plugin.ts';
import { sleep } from '../waiting.ts';
import { examine, NO_CONTROLLER_SERVICE, type PluginFacts } from './examine.ts';
import type { PluginConnection } from './rpc/connection.ts';

export const PROBE_INTERVAL: Nanos = 30 * SECOND;
/** Allocations wait for a plugin that is not healthy, so it is asked more often. */
const FIRST_RETRY_DELAY: Nanos = 50 * MILLISECOND;
const LONGEST_RETRY_DELAY: Nanos = 2 * SECOND;

/** How one run of a plugin's task stands. */
export interface Standing {
  /** Undefined until it has been healthy. */
  readonly facts?: PluginFacts | undefined;
  /** Undefined while it is healthy. */
  readonly trouble?: string | undefined;
  readonly since: Timestamp;
}

export const starting = (now: Nanos): Standing => ({
  trouble: 'the plugin has not answered yet',
  since: toTimestamp(now),
});

export interface PluginWatch {
  readonly block: PluginBlock;
  readonly connection: PluginConnection;
  readonly clock: Clock;
  /** Comes before each probe, and may throw to say what is wrong. */
  prepare(): Promise<void>;
  /** Called after the first probe, and then only when something has changed. */
  tell(standing: Standing, before: Standing): void;
  /** It has not once been healthy within its `health_timeout`. */
  onTimeout(trouble: string): void;
}

/** Probes until `over` aborts. `known` may come from an earlier agent. */
export async function watchPlugin(watch: PluginWatch, known: Standing, over: AbortSignal): Promise<void> {
  const { block, clock } = watch;
  let standing = known;
  if (!known.facts) {
    void sleep(clock, block.HealthTimeout, over).then(() => {
      if (!over.aborted && !standing.facts) watch.onTimeout(standing.trouble ?? '');
    });
  }
  for (let delay = FIRST_RETRY_DELAY, isFirst = true; !over.aborted; isFirst = false) {
    const before = standing;
    const { facts, trouble } = await look(watch, before, over);
    if (over.aborted) return;
    if (trouble !== before.trouble) standing = { facts, trouble, since: toTimestamp(clock.now()) };
    if (isFirst || standing !== before) watch.tell(standing, before);
    await sleep(clock, trouble === undefined ? PROBE_INTERVAL : delay, over);
    delay = trouble === undefined ? FIRST_RETRY_DELAY : Math.min(2 * delay, LONGEST_RETRY_DELAY);
  }
}

/** What a plugin can do stays the same for as long as it runs, so that is asked once. */
async function look(watch: PluginWatch, { facts }: Standing, over: AbortSignal): Promise<Omit<Standing, 'since'>> {
  try {
    await watch.prepare();
    if (!(await watch.connection.identity.probe(over)))
      return { facts, trouble: 'the plugin says that it is not ready' };
    return { facts: facts ?? (await examine(watch.connection, watch.block, over)) };
  } catch (error) {
    return { facts, trouble: messageOf(error) };
  }
}

export function infoOf(
  { facts, trouble, since }: Standing,
  role: PluginRole,
  PluginID: string,
  AllocID: string,
): CsiInfo {
  const { ControllerInfo, NodeInfo, ...common } = facts ?? NOTHING_KNOWN;
  const fault = trouble ?? (role === 'controller' && !ControllerInfo ? NO_CONTROLLER_SERVICE : undefined);
  return {
    PluginID,
    AllocID,
    Healthy: fault === undefined,
    HealthDescription: fault ?? 'healthy',
    UpdateTime: since,
    ...common,
    ...(role === 'controller' ? ControllerInfo && { ControllerInfo } : NodeInfo && { NodeInfo }),
  };
}

const NOTHING_KNOWN: PluginFacts = {
  Provider: '',
  ProviderVersion: '',
  RequiresControllerPlugin: false,
  RequiresTopologies: false,
};
