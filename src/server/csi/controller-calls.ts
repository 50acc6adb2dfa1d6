// The calls that an operator's command makes to a plugin's controller, and their failures in an operator's words.

import { UserError } from '../../base/errors.ts';
import { commandLine, didYouMean } from '../../base/words.ts';
import { type CsiController, CsiError } from '../../model/volumes/csi-calls.ts';
import type { CsiControllerInfo, CsiPlugin } from '../../model/volumes/csi-plugin.ts';
import type { CsiVolume } from '../../model/volumes/csi-volume.ts';
import type { Server } from '../server.ts';
import { controllerOf, csiPlugins, findCsiPlugin } from './plugins.ts';

type Subject = Pick<CsiVolume, 'ID' | 'PluginID'>;

const seeHowItIs = (pluginId: string): string => `See how it is with: ${commandLine('plugin status', pluginId)}`;

/** Throws unless the plugin has told what it can do, and its controller, if it has one, is healthy. */
export function pluginFor({ state }: Server, { ID, PluginID }: Subject, verb: string): CsiPlugin {
  const plugin = findCsiPlugin(state, PluginID);
  if (!plugin) {
    const ids = csiPlugins(state).map((each) => each.ID);
    throw new UserError(`Cannot ${verb} volume "${ID}": no CSI plugin named "${PluginID}" is running.`, {
      code: 'invalid',
      why: didYouMean(PluginID, ids).trim() || undefined,
      next: 'Run the job that has its csi_plugin block. List the plugins with: nomadish plugin status',
    });
  }
  const hasController = plugin.ControllerRequired || plugin.ControllersExpected > 0;
  if ((hasController ? plugin.ControllersHealthy : plugin.NodesHealthy) > 0) return plugin;
  const role = hasController ? 'controller' : 'instance';
  throw new UserError(`Cannot ${verb} volume "${ID}": plugin "${PluginID}" has no healthy ${role}.`, {
    code: 'conflict',
    why: Object.values(hasController ? plugin.Controllers : plugin.Nodes)[0]?.HealthDescription,
    next: seeHowItIs(PluginID),
  });
}

export function assertSupports(plugin: CsiPlugin, ability: keyof CsiControllerInfo, deed: string, next: string): void {
  const controllers = Object.values(plugin.Controllers);
  if (controllers.some(({ Healthy, ControllerInfo }) => Healthy && ControllerInfo?.[ability])) return;
  const why = controllers.length === 0 ? 'It has no controller.' : 'Its controller does not offer that.';
  throw new UserError(`Plugin "${plugin.ID}" cannot ${deed}.`, { code: 'invalid', why, next });
}

/** It goes on if the operator hangs up, so that what the plugin did is recorded. Each call has its own deadline. */
export async function askController<Answer>(
  server: Server,
  { ID, PluginID }: Subject,
  verb: string,
  ask: (controller: CsiController, signal: AbortSignal) => Promise<Answer>,
): Promise<Answer> {
  try {
    return await ask(controllerOf(server, PluginID).controller, new AbortController().signal);
  } catch (cause) {
    if (!(cause instanceof CsiError)) throw cause;
    throw new UserError(`Plugin "${PluginID}" failed to ${verb} volume "${ID}".`, {
      code: 'failed',
      why: cause.message,
      next: `${cause.mayPass ? 'It is safe to try again. ' : ''}${seeHowItIs(PluginID)}`,
      cause,
    });
  }
}
