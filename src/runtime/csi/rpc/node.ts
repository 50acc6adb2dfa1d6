import type { Grant, Topology } from '../../../model/volumes/csi-calls.ts';
import { badAnswer, type Caller } from './caller.ts';
import { knownNames, type NodeCapability, type Request } from './messages.ts';
import { capabilityFor } from './usage.ts';

export interface NodeInfo {
  readonly id: string;
  /** Zero if the plugin sets no limit. */
  readonly maxVolumes: number;
  readonly topology: Topology | null;
}

/** Paths are as the plugin sees them. */
export interface StageCall extends Omit<Grant, 'VolumeID' | 'PluginID' | 'ReadOnly'> {
  /** A folder that the caller has made. */
  readonly StagingPath: string;
}

export interface PublishCall extends StageCall, Pick<Grant, 'ReadOnly'> {
  /** The caller makes its parent, and the plugin makes it. */
  readonly TargetPath: string;
}

/** It heeds the plugin's capabilities: where volumes need no staging, `stage` and `unstage` do nothing. */
export interface NodeService {
  info(signal: AbortSignal): Promise<NodeInfo>;
  capabilities(signal: AbortSignal): Promise<ReadonlySet<NodeCapability>>;
  stage(call: StageCall, signal: AbortSignal): Promise<void>;
  unstage(call: Pick<StageCall, 'ExternalID' | 'StagingPath'>, signal: AbortSignal): Promise<void>;
  publish(call: PublishCall, signal: AbortSignal): Promise<void>;
  unpublish(call: Pick<PublishCall, 'ExternalID' | 'TargetPath'>, signal: AbortSignal): Promise<void>;
}

export function nodeService(caller: Caller): NodeService {
  async function capabilities(signal: AbortSignal): Promise<ReadonlySet<NodeCapability>> {
    const answer = await caller.call('NodeGetCapabilities', {}, signal);
    return knownNames(answer.capabilities.map(({ rpc }) => rpc));
  }
  const stages = async (signal: AbortSignal): Promise<boolean> =>
    (await capabilities(signal)).has('STAGE_UNSTAGE_VOLUME');

  return {
    capabilities,

    async info(signal) {
      const { nodeId, maxVolumesPerNode, accessibleTopology } = await caller.call('NodeGetInfo', {}, signal);
      if (!nodeId) throw badAnswer('NodeGetInfo', 'has no node id');
      const topology = accessibleTopology && { Segments: accessibleTopology.segments };
      return { id: nodeId, maxVolumes: Math.max(0, maxVolumesPerNode), topology };
    },

    async stage(call, signal) {
      if (await stages(signal)) await caller.call('NodeStageVolume', staging(call), signal);
    },

    async unstage({ ExternalID, StagingPath }, signal) {
      if (!(await stages(signal))) return;
      await caller.call('NodeUnstageVolume', { volumeId: ExternalID, stagingTargetPath: StagingPath }, signal);
    },

    async publish(call, signal) {
      const stagingTargetPath = (await stages(signal)) ? call.StagingPath : '';
      const request = { ...staging(call), stagingTargetPath, targetPath: call.TargetPath, readonly: call.ReadOnly };
      await caller.call('NodePublishVolume', request, signal);
    },

    async unpublish({ ExternalID, TargetPath }, signal) {
      await caller.call('NodeUnpublishVolume', { volumeId: ExternalID, targetPath: TargetPath }, signal);
    },
  };
}

const staging = (call: StageCall): Request<'NodeStageVolume'> => ({
  volumeId: call.ExternalID,
  publishContext: call.PublishContext,
  stagingTargetPath: call.StagingPath,
  volumeCapability: capabilityFor(call.Usage),
  secrets: call.Secrets,
  volumeContext: call.Context,
});
