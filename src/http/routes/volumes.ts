import { UserError } from '../../base/errors.ts';
import { freeform, listOf, natural, text, textMap } from '../../jobspec/kinds.ts';
import { type HostVolume, type HostVolumeSpec, STUB_FIELDS } from '../../model/volumes/host-volume.ts';
import {
  createHostVolume,
  deleteHostVolume,
  hostVolumeById,
  registerHostVolume,
  usersOf,
  type VolumeFolders,
} from '../../server/host-volumes/host-volumes.ts';
import { deleteVolumeClaim } from '../../server/host-volumes/sticky-claims.ts';
import { JsonFields } from '../json-fields.ts';
import {
  all,
  anyCaller,
  anyone,
  depending,
  hostAccess,
  inNamespaceNamed,
  inSomeNamespace,
  type Need,
  onVolume,
  onVolumeClaim,
  onVolumeWithId,
  toList,
  withBody,
} from '../needs.ts';
import { byNamespaceAndId, hasPrefix, readList, readView } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { done, type JsonReply, type Route, route, written } from '../route.ts';
import { allocationStub } from '../views.ts';
import { csiVolumeRoutes, listCsiVolumes, toListCsiVolumes } from './csi-volumes.ts';

const toListVolumes = depending((request) => (request.text('type') === 'host' ? anyCaller : toListCsiVolumes));

/** With an id it changes a volume, which may be in another namespace than the one that is claimed. */
const toPut = (capability: 'host-volume-create' | 'host-volume-register', more = anyone): Need =>
  withBody(inSomeNamespace(capability), (body, request) => {
    const { ID, Namespace } = specIn(body, request);
    return all(inNamespaceNamed(Namespace, capability), onVolumeWithId(ID)(capability), more);
  });

export const volumeRoutes = (folders: VolumeFolders): Route[] => [
  route('GET /v1/volumes', toListVolumes, (request, server) =>
    LISTS[request.choice('type', ['host', 'csi'], 'csi')](request, server),
  ),
  ...csiVolumeRoutes(folders),
  route(
    'GET /v1/volume/host/:id',
    onVolume('host-volume-read'),
    readView(['hostVolumes', 'allocations'], (request, state) => {
      const volume = hostVolumeById(state, request.id);
      const Allocations = usersOf(state, volume).map((each) => allocationStub(each, request));
      return { ...volume, ...(Allocations.length > 0 && { Allocations }) };
    }),
  ),
  route('PUT /v1/volume/host/create', toPut('host-volume-create'), async (request, server) =>
    stored(await createHostVolume(server, folders, specIn(await request.body(), request))),
  ),
  route(
    'PUT /v1/volume/host/register',
    toPut(
      'host-volume-register',
      hostAccess(() => 'a volume at a path of the host'),
    ),
    async (request, server) => stored(await registerHostVolume(server, folders, specIn(await request.body(), request))),
  ),
  // Nomad's client asks for the first, and its documentation names the second.
  ...(['', '/delete'] as const).map((ending) =>
    route(`DELETE /v1/volume/host/:id${ending}`, onVolume('host-volume-delete'), async ({ id }, server) =>
      written({ Index: await deleteHostVolume(server, folders, id) }),
    ),
  ),
  route(
    'GET /v1/volumes/claims',
    toList('host-volume-read'),
    readList(['volumeClaims'], {
      rows: (request, state) =>
        state.volumeClaims
          .find()
          .filter((claim) => isAskedFor(claim, request) && claim.ID.startsWith(request.text('claim_id') ?? ''))
          .filter(matching(request, { job_id: 'JobID', task_group: 'TaskGroupName', volume_name: 'VolumeName' })),
      position: byNamespaceAndId,
    }),
  ),
  route('DELETE /v1/volumes/claim/:id', onVolumeClaim('host-volume-delete'), async ({ id }, server) =>
    done(await deleteVolumeClaim(server, id)),
  ),
];

const LISTS = {
  host: readList<HostVolume>(['hostVolumes'], {
    rows: (request, state) =>
      state.hostVolumes
        .find()
        .filter((volume) => isAskedFor(volume, request))
        .filter(matching(request, { node_id: 'NodeID', node_pool: 'NodePool' })),
    position: byNamespaceAndId,
    stub: (volume) => Object.fromEntries(STUB_FIELDS.map((name) => [name, volume[name]])),
  }),
  csi: listCsiVolumes,
};

const isAskedFor = ({ ID, Namespace }: Pick<HostVolume, 'ID' | 'Namespace'>, request: ApiRequest): boolean =>
  hasPrefix(ID, request) &&
  Namespace === (request.namespaceFilter ?? Namespace) &&
  request.caller.rights.inNamespace(Namespace, 'host-volume-read');

/** `fields` names the field that each parameter, if it is given, must equal. */
const matching =
  <Field extends string>(request: ApiRequest, fields: Readonly<Record<string, Field>>) =>
  (row: Readonly<Record<Field, string>>): boolean =>
    Object.entries(fields).every(([parameter, field]) => row[field] === (request.text(parameter) ?? row[field]));

const stored = (Volume: HostVolume): JsonReply => ({
  json: { Volume, Warnings: '', Index: Volume.ModifyIndex },
  index: Volume.ModifyIndex,
});

function specIn(body: JsonFields, request: ApiRequest): HostVolumeSpec {
  const volume = body.object('Volume');
  if (!volume) throw new UserError("The request's body needs a Volume.", { code: 'invalid' });
  const objects = (name: string): JsonFields[] =>
    (volume.read(name, listOf(freeform)) ?? []).map((each, at) => new JsonFields(each ?? {}, ['Volume', name, at]));
  const Constraints = objects('Constraints').map((each) => ({
    LTarget: each.read('LTarget', text),
    Operand: each.read('Operand', text) || '=',
    RTarget: each.read('RTarget', text),
  }));
  return {
    ID: volume.read('ID', text),
    Name: volume.read('Name', text),
    Namespace: volume.read('Namespace', text) || request.namespace,
    PluginID: volume.read('PluginID', text),
    NodeID: volume.read('NodeID', text),
    NodePool: volume.read('NodePool', text),
    Constraints: Constraints.length > 0 ? Constraints : undefined,
    RequestedCapabilities: objects('RequestedCapabilities').map((each) => ({
      AccessMode: each.read('AccessMode', text),
      AttachmentMode: each.read('AttachmentMode', text),
    })),
    RequestedCapacityMinBytes: volume.read('RequestedCapacityMinBytes', natural),
    RequestedCapacityMaxBytes: volume.read('RequestedCapacityMaxBytes', natural),
    Parameters: volume.read('Parameters', textMap) ?? undefined,
    HostPath: volume.read('HostPath', text),
    CapacityBytes: volume.read('CapacityBytes', natural),
  };
}
