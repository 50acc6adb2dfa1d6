import type { CsiVolume, CsiVolumeKey } from '../../model/csi-volume.ts';
import {
  csiVolumeByKey,
  deleteCsiVolume,
  deregisterCsiVolume,
  usersOfCsiVolume,
  withFolder,
} from '../../server/csi-volumes.ts';
import type { VolumeFolders } from '../../server/host-volumes.ts';
import { holding, inNamespace, toList, visible } from '../needs.ts';
import { byNamespaceAndId, hasPrefix, readList, readView } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { type Route, route, written } from '../route.ts';
import { allocationStub } from '../views.ts';

const LISTERS = ['csi-list-volume', 'csi-read-volume', 'list-jobs'] as const;

export const toListCsiVolumes = toList(...LISTERS);

export const listCsiVolumes: Route['handle'] = (request, server) =>
  readList<CsiVolume>(['csiVolumes', 'allocations'], {
    rows(_, state) {
      const [plugin, node] = [request.text('plugin_id'), request.text('node_id')];
      return visible(request, holding(...LISTERS), state.csiVolumes.find({ namespace: request.namespaceFilter }))
        .filter((volume) => hasPrefix(volume.ID, request) && (!plugin || volume.PluginID === plugin))
        .filter((volume) => !node || usersOfCsiVolume(state, volume).some(({ NodeID }) => NodeID === node))
        .map((volume) => withFolder(server, volume));
    },
    position: byNamespaceAndId,
    stub: ({ Capacity, RequestedCapabilities, Parameters, Context, ...stub }) => stub,
  })(request, server);

const keyIn = ({ namespace, id }: ApiRequest): CsiVolumeKey => ({ Namespace: namespace, ID: id });

export const csiVolumeRoutes = (folders: VolumeFolders): Route[] => [
  route('GET /v1/volume/csi/:id', inNamespace('csi-read-volume', 'csi-mount-volume', 'read-job'), (request, server) =>
    readView(['csiVolumes', 'allocations'], (_, state) => {
      const volume = csiVolumeByKey(state, keyIn(request));
      const Allocations = usersOfCsiVolume(state, volume).map((each) => allocationStub(each, request));
      return { ...withFolder(server, volume), Allocations };
    })(request, server),
  ),
  route('DELETE /v1/volume/csi/:id', inNamespace('csi-write-volume'), async (request, server) =>
    written({ Index: await deregisterCsiVolume(server, keyIn(request)) }),
  ),
  route('DELETE /v1/volume/csi/:id/delete', inNamespace('csi-write-volume'), async (request, server) =>
    written({ Index: await deleteCsiVolume(server, folders, keyIn(request)) }),
  ),
];
