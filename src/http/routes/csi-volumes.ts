import { pick } from '../../base/collections.ts';
import { CSI_STUB_FIELDS, type CsiVolumeKey, type CsiVolumeStub } from '../../model/volumes/csi-volume.ts';
import { detachCsiVolume } from '../../server/csi/detach.ts';
import { createCsiVolume, type Registered, registerCsiVolume } from '../../server/csi/registration.ts';
import { deleteCsiVolume, deregisterCsiVolume } from '../../server/csi/removal.ts';
import { shownVolume } from '../../server/csi/volume-view.ts';
import { csiVolumeByKey } from '../../server/csi/volumes.ts';
import type { VolumeFolders } from '../../server/host-volumes/host-volumes.ts';
import { csiSecretsIn, csiSpecsIn } from '../csi-volume-body.ts';
import {
  all,
  holding,
  inNamespace,
  inNamespaceNamed,
  inSomeNamespace,
  onPlugins,
  toList,
  visible,
  withBody,
} from '../needs.ts';
import { byNamespaceAndId, hasPrefix, readList, readView } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { type Route, route, written } from '../route.ts';

const LISTERS = ['csi-list-volume', 'csi-read-volume', 'list-jobs'] as const;
const READERS = ['csi-read-volume', 'csi-mount-volume', 'read-job'] as const;

/** A plugin's health is that of its nodes, and what is expected of it comes from its jobs. */
const SOURCES = ['csiVolumes', 'csiClaims', 'allocations', 'nodes', 'jobs'] as const;

export const toListCsiVolumes = toList(...LISTERS);

/** A filter sees no more of a volume than its caller could read. */
export const listCsiVolumes: Route['handle'] = (request, server) =>
  readList<CsiVolumeStub>(SOURCES, {
    rows(_, state) {
      const [plugin, node] = [request.text('plugin_id'), request.text('node_id')];
      return visible(request, holding(...LISTERS), state.csiVolumes.find({ namespace: request.namespaceFilter }))
        .filter((volume) => hasPrefix(volume.ID, request) && (!plugin || volume.PluginID === plugin))
        .map((volume) => shownVolume(server, volume))
        .filter(
          ({ Allocations, Claims }) => !node || [Allocations, Claims].flat().some((each) => each?.NodeID === node),
        )
        .map((volume) => (holding(...READERS)(request.caller.rights, volume.Namespace) ? volume : stubOf(volume)));
    },
    position: byNamespaceAndId,
    stub: stubOf,
  })(request, server);

const stubOf = (volume: CsiVolumeStub): CsiVolumeStub => pick(volume, ...CSI_STUB_FIELDS);

const keyIn = ({ namespace, id }: ApiRequest): CsiVolumeKey => ({ Namespace: namespace, ID: id });

const toPut = withBody(all(inSomeNamespace('csi-write-volume'), onPlugins('read')), (body, request) =>
  all(...csiSpecsIn(body, request).map(({ Namespace }) => inNamespaceNamed(Namespace, 'csi-write-volume'))),
);

/** In order, and those before one that fails stay. */
const putting =
  (put: typeof createCsiVolume): Route['handle'] =>
  async (request, server) => {
    const results: Registered[] = [];
    for (const spec of csiSpecsIn(await request.body(), request)) results.push(await put(server, spec));
    const Volumes = results.map(({ volume }) => shownVolume(server, volume));
    const Warnings = results.flatMap(({ warnings }) => warnings).join('\n');
    return { json: { Volumes, Warnings, Index: server.index }, index: server.index };
  };

export const csiVolumeRoutes = (folders: VolumeFolders): Route[] => [
  route('GET /v1/volume/csi/:id', inNamespace(...READERS), (request, server) =>
    readView(SOURCES, (_, state) => shownVolume(server, csiVolumeByKey(state, keyIn(request))))(request, server),
  ),
  route('PUT /v1/volume/csi/:id', toPut, putting(registerCsiVolume)),
  route('PUT /v1/volume/csi/:id/create', toPut, putting(createCsiVolume)),
  route('DELETE /v1/volume/csi/:id', inNamespace('csi-write-volume'), async (request, server) => {
    const options = { force: request.isOn('force'), signal: request.signal };
    return written({ Index: await deregisterCsiVolume(server, keyIn(request), options) });
  }),
  route(
    'DELETE /v1/volume/csi/:id/delete',
    all(inNamespace('csi-write-volume'), onPlugins('read')),
    async (request, server) => {
      const options = { secrets: csiSecretsIn(request), signal: request.signal };
      return written({ Index: await deleteCsiVolume(server, folders, keyIn(request), options) });
    },
  ),
  route(
    'DELETE /v1/volume/csi/:id/detach',
    all(inNamespace('csi-write-volume'), inNamespace('csi-read-volume')),
    async (request, server) => {
      await detachCsiVolume(server, keyIn(request), request.required('node'), request.signal);
      return written({ Index: server.index });
    },
  ),
];
