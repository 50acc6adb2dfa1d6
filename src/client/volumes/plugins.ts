import type { CsiPluginInUse, CsiPluginStub } from '../../model/volumes/csi-plugin.ts';
import { type Api, route } from '../api/api.ts';
import { hint } from '../api/hint.ts';
import { namedOrBegun, unknown } from '../lookup/choose.ts';

export const listCsiPlugins = async (api: Api): Promise<CsiPluginStub[]> =>
  (await api.get<CsiPluginStub[] | null>('/v1/plugins', { type: 'csi' })) ?? [];

/** The plugin with this id, or else the only one whose id begins so. */
export async function readCsiPlugin(api: Api, wanted: string): Promise<CsiPluginInUse> {
  const ids = (await listCsiPlugins(api)).map(({ ID }) => ID);
  const id = namedOrBegun(ids, 'plugin', wanted, (each) => each);
  if (id === undefined) throw unknown('plugin', wanted, ids, `List the plugins with: ${hint(api, 'plugin status')}`);
  return api.get(route`/v1/plugin/csi/${id}`);
}
