import { type CreateCall, type CsiController, CsiError, type Topology } from '../../../model/volumes/csi-calls.ts';
import { badAnswer, type Caller } from './caller.ts';
import { identityService } from './identity.ts';
import { type ControllerCapability, knownNames, type Request, type TopologyMessage } from './messages.ts';
import { confidencesIn, fitToShow } from './plugin-words.ts';
import { badRequest, capabilityFor, isAmong } from './usage.ts';

/** It heeds the plugin's capabilities: where volumes need no attaching, `publish` and `unpublish` do nothing. */
export interface ControllerService extends CsiController {
  capabilities(signal: AbortSignal): Promise<ReadonlySet<ControllerCapability>>;
}

const TOO_MANY_BYTES = 2 ** 63;

export function controllerService(caller: Caller): ControllerService {
  async function capabilities(signal: AbortSignal): Promise<ReadonlySet<ControllerCapability>> {
    const answer = await caller.call('ControllerGetCapabilities', {}, signal);
    return knownNames(answer.capabilities.map(({ rpc }) => rpc));
  }

  return {
    capabilities,

    async create(call, signal) {
      const request = creation(call);
      const able = await capabilities(signal);
      demand(able, 'CREATE_DELETE_VOLUME', 'create volumes');
      if (call.CloneID) demand(able, 'CLONE_VOLUME', 'clone volumes');
      if (call.SnapshotID) demand(able, 'CREATE_DELETE_SNAPSHOT', 'restore snapshots');
      if (request.accessibilityRequirements) {
        const ofPlugin = await identityService(caller).capabilities(signal);
        demand(ofPlugin, 'VOLUME_ACCESSIBILITY_CONSTRAINTS', 'place volumes by topology');
      }
      const { volume } = await caller.call('CreateVolume', request, signal);
      if (!volume?.volumeId) throw badAnswer('CreateVolume', 'has no volume id');
      return {
        ExternalID: volume.volumeId,
        Context: volume.volumeContext,
        Capacity: Math.max(0, volume.capacityBytes),
        Topologies: volume.accessibleTopology.map(({ segments }) => ({ Segments: segments })),
      };
    },

    async delete({ ExternalID, Secrets }, signal) {
      demand(await capabilities(signal), 'CREATE_DELETE_VOLUME', 'delete volumes');
      await caller.call('DeleteVolume', { volumeId: ExternalID, secrets: Secrets }, signal);
    },

    async validate({ ExternalID, Context, Secrets, Usages, Parameters }, signal) {
      const request = {
        volumeId: ExternalID,
        volumeContext: Context,
        volumeCapabilities: Usages.map(capabilityFor),
        parameters: Parameters,
        secrets: Secrets,
      };
      const { confirmed, message } = await caller.call('ValidateVolumeCapabilities', request, signal);
      // As in Nomad, a plugin that neither confirms nor objects is taken to agree.
      if (!confirmed) return fitToShow(message, confidencesIn(request)) || undefined;
      const missing = Usages.find((usage) => !isAmong(usage, confirmed.volumeCapabilities));
      return missing && `it does not confirm ${missing.AccessMode} access to a ${missing.AttachmentMode}`;
    },

    async publish({ ExternalID, ExternalNodeID, Context, Secrets, Usage, ReadOnly }, signal) {
      const able = await capabilities(signal);
      if (!able.has('PUBLISH_UNPUBLISH_VOLUME')) return {};
      const request = {
        volumeId: ExternalID,
        nodeId: ExternalNodeID,
        volumeCapability: capabilityFor(Usage),
        readonly: ReadOnly && able.has('PUBLISH_READONLY'),
        secrets: Secrets,
        volumeContext: Context,
      };
      return (await caller.call('ControllerPublishVolume', request, signal)).publishContext;
    },

    async unpublish({ ExternalID, ExternalNodeID, Secrets }, signal) {
      if (!(await capabilities(signal)).has('PUBLISH_UNPUBLISH_VOLUME')) return;
      // To a plugin, no node means every node.
      if (!ExternalNodeID) throw badRequest(`The node to detach ${ExternalID} from is not known`);
      const request = { volumeId: ExternalID, nodeId: ExternalNodeID, secrets: Secrets };
      await caller.call('ControllerUnpublishVolume', request, signal);
    },
  };
}

function demand<Name extends string>(able: ReadonlySet<Name>, needed: Name, deed: string): void {
  if (able.has(needed)) return;
  const message = `The plugin cannot ${deed}: it lacks the capability ${needed}`;
  throw new CsiError(message, { code: 'UNIMPLEMENTED', mayPass: false });
}

const asMessages = (topologies: readonly Topology[]): TopologyMessage[] =>
  topologies.map(({ Segments }) => ({ segments: Segments }));

/** A part with nothing in it is not allowed, so it is left out. */
function creation(call: CreateCall): Request<'CreateVolume'> {
  const { MinBytes, MaxBytes, SnapshotID, CloneID } = call;
  for (const bytes of [MinBytes, MaxBytes]) {
    if (!(bytes >= 0 && bytes < TOO_MANY_BYTES)) throw badRequest(`CSI cannot express a capacity of ${bytes} bytes`);
  }
  if (SnapshotID && CloneID) throw badRequest('A volume cannot come from both a snapshot and another volume');
  const [requisite, preferred] = [asMessages(call.RequiredTopologies), asMessages(call.PreferredTopologies)];
  return {
    name: call.Name,
    capacityRange: MinBytes || MaxBytes ? { requiredBytes: MinBytes, limitBytes: MaxBytes } : null,
    volumeCapabilities: call.Usages.map(capabilityFor),
    parameters: call.Parameters,
    secrets: call.Secrets,
    volumeContentSource: SnapshotID ? { snapshot: { id: SnapshotID } } : CloneID ? { volume: { id: CloneID } } : null,
    accessibilityRequirements: requisite.length + preferred.length > 0 ? { requisite, preferred } : null,
  };
}
