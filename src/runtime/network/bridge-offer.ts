import { BRIDGE_PLUGINS } from '../../jobspec/implied-constraints.ts';
import type { StringMap } from '../../model/record.ts';
import { BRIDGE_OBSTACLE } from '../../model/services/network.ts';
import type { EngineMonitor } from '../drivers/docker/engine-monitor.ts';
import { obstacleOfProcessor } from './holder-image.ts';

/** The engine does the work of the plugins that a bridge group's implied constraints ask for. */
const PLUGIN_VERSION = '1.0.0+builtin';

/** Why a node with this engine cannot give a group a bridge network now, if it cannot. */
export function obstacleToBridge(
  { health, bridge, isPodman }: Pick<EngineMonitor, 'health' | 'bridge' | 'isPodman'>,
  processor: string,
): string | undefined {
  if (health.state !== 'healthy') return health.description;
  const system = health.attributes?.os_type;
  if (system !== 'linux') return `Docker runs ${system} containers, not Linux ones`;
  // Podman makes its bridge when a container needs it.
  return bridge || isPodman ? obstacleOfProcessor(processor) : 'Docker has no default bridge';
}

export const bridgeAttributes = (obstacle: string | undefined): StringMap =>
  obstacle
    ? { [BRIDGE_OBSTACLE]: obstacle }
    : {
        ...Object.fromEntries(BRIDGE_PLUGINS.map((plugin) => [`plugins.cni.version.${plugin}`, PLUGIN_VERSION])),
        // A group can reach the ports that it publishes itself.
        'nomad.bridge.hairpin_mode': 'true',
      };
