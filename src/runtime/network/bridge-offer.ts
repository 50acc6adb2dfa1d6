import { BRIDGE_PLUGINS } from '../../jobspec/implied-constraints.ts';
import { BRIDGE_OBSTACLE } from '../../model/network.ts';
import type { StringMap } from '../../model/record.ts';
import type { DriverHealth } from '../drivers/driver.ts';
import { obstacleOfProcessor } from './holder-image.ts';

/** The engine does the work of the plugins that a bridge group's implied constraints ask for. */
const PLUGIN_VERSION = '1.0.0+builtin';

/** Why a node with this engine cannot give a group a bridge network now, if it cannot. */
export function obstacleToBridge(engine: DriverHealth | undefined, processor: string): string | undefined {
  if (engine?.state !== 'healthy') return engine?.description ?? 'there is no container engine';
  const { os_type: system, bridge_ip: gateway } = engine.attributes ?? {};
  if (system !== 'linux') return `Docker runs ${system} containers, not Linux ones`;
  return gateway ? obstacleOfProcessor(processor) : 'Docker has no default bridge';
}

export const bridgeAttributes = (obstacle: string | undefined): StringMap =>
  obstacle
    ? { [BRIDGE_OBSTACLE]: obstacle }
    : Object.fromEntries(BRIDGE_PLUGINS.map((plugin) => [`plugins.cni.version.${plugin}`, PLUGIN_VERSION]));
