import type { CsiPlugin, CsiPluginInUse } from '../../model/volumes/csi-plugin.ts';
import { allocationsOfPlugin, csiPluginById, csiPlugins } from '../../server/csi/plugins.ts';
import { onPlugins, readsJobs, visible } from '../needs.ts';
import { hasPrefix, readList, readView } from '../reads.ts';
import { type Route, route } from '../route.ts';
import { allocationStub } from '../views.ts';

const SOURCES = ['nodes', 'jobs', 'allocations'] as const;

export const csiPluginRoutes: readonly Route[] = [
  route(
    'GET /v1/plugins',
    onPlugins('list'),
    readList<CsiPlugin>(SOURCES, {
      rows: (request, state) =>
        request.text('type') === 'csi' ? csiPlugins(state).filter(({ ID }) => hasPrefix(ID, request)) : [],
      position: ({ ID }) => ID,
      stub: ({ Version, Controllers, Nodes, ...stub }) => stub,
    }),
  ),
  route(
    'GET /v1/plugin/csi/:id',
    onPlugins('read'),
    readView(SOURCES, (request, state): CsiPluginInUse => {
      const plugin = csiPluginById(state, request.id);
      const allocations = visible(request, readsJobs, allocationsOfPlugin(state, plugin));
      return { ...plugin, Allocations: allocations.map((each) => allocationStub(each, request)) };
    }),
  ),
];
