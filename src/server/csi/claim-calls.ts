// The calls that move a claim on. Each is made only for what the store already holds, and is safe to repeat.

import { messageOf, UserError } from '../../base/errors.ts';
import { CsiError } from '../../model/volumes/csi-calls.ts';
import {
  attachesReadOnly,
  type CsiClaim,
  claimedVolumeKey,
  claimKey,
  isSoleWriter,
} from '../../model/volumes/csi-claim.ts';
import { afterFailure, afterUnmounting, atStage, isAttached, sharersOf } from '../../model/volumes/csi-claim-steps.ts';
import { pluginOn } from '../../model/volumes/csi-plugin.ts';
import type { StoredCsiVolume } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import { found, isNodeAway } from '../lookups.ts';
import type { Server } from '../server.ts';
import { claimsOn, replaceClaim } from './claims.ts';
import { grantOf } from './grants.ts';
import { controllerOf, findCsiPlugin } from './plugins.ts';
import { storedAt, withoutConfidences } from './secrets.ts';

/** Gives what the claim is to become. Undefined frees it. */
type Step = (server: Server, claim: CsiClaim, signal: AbortSignal) => Promise<CsiClaim | undefined>;

/** Takes one step and stores what came of it, a failure included. Rejects only if that cannot be stored. */
export function advanceClaim(server: Server, claim: CsiClaim, signal: AbortSignal): Promise<void> {
  if (claim.Stage === 'unmounting') return take(unmount, server, claim, signal);
  const step = claim.Stage === 'attaching' ? attach : detach;
  return server.volumeCalls.take(claimedVolumeKey(claim), () => take(step, server, claim, signal));
}

async function take(step: Step, server: Server, claim: CsiClaim, signal: AbortSignal): Promise<void> {
  const { state, options } = server;
  // Meanwhile its allocation may have ended, or its volume been deregistered by force.
  const isCurrent = (): boolean => !signal.aborted && state.csiClaims.get(claimKey(claim))?.Stage === claim.Stage;
  if (!isCurrent()) return;
  const next = await step(server, claim, signal).catch((error) => {
    const isExpected = error instanceof CsiError || error instanceof UserError || claim.Stage === 'unmounting';
    if (!isExpected && isCurrent()) options.log.error(`A claim on volume "${claim.VolumeID}" cannot go on`, error);
    const failed = afterFailure(claim, reasonFor(server, claim, error), options.clock.now());
    const isRefusal = claim.Stage === 'attaching' && error instanceof CsiError && !error.mayPass;
    return isRefusal ? { ...failed, Stage: 'refused' as const } : failed;
  });
  if (!isCurrent()) return;
  await server.write('CSIVolumeClaim', (tx) => {
    if (isCurrent()) replaceClaim(tx, claim, next);
  });
}

function reasonFor(server: Server, claim: CsiClaim, error: unknown): string {
  const volume = server.state.csiVolumes.get(claimedVolumeKey(claim));
  return volume && error instanceof CsiError ? withoutConfidences(server, volume, error.message) : messageOf(error);
}

const volumeOf = ({ state }: Server, claim: CsiClaim): StoredCsiVolume =>
  found('volume', state.csiVolumes.get(claimedVolumeKey(claim)));

/** What the controller calls the node. Undefined if the plugin attaches nothing. */
export function attachmentPointOf(server: Server, { PluginID }: StoredCsiVolume, nodeId: string): string | undefined {
  const info = pluginOn(server.state.nodes.get(nodeId) ?? {}, 'node', PluginID)?.NodeInfo;
  if (!info) throw new UserError(`CSI plugin "${PluginID}" is not running on the node`, { code: 'unavailable' });
  if (!findCsiPlugin(server.state, PluginID)?.ControllerRequired) return undefined;
  return controllerOf(server, PluginID).info.SupportsAttachDetach ? info.ID : undefined;
}

/** Takes two turns, so that where the volume may be attached is on disk before the controller hears of it. */
const attach: Step = async (server, claim, signal) => {
  const { state } = server;
  const volume = volumeOf(server, claim);
  if (!claim.ExternalNodeID) {
    const ExternalNodeID = attachmentPointOf(server, volume, claim.NodeID);
    return ExternalNodeID ? { ...atStage(claim, 'attaching'), ExternalNodeID } : atStage(claim, 'granted');
  }
  const sharer = sharersOf(claim, claimsOn(state, volume)).find(isAttached);
  if (sharer) return { ...atStage(claim, 'granted'), PublishContext: sharer.PublishContext };
  const allocation = withJob(state, found('allocation', state.allocations.get(claim.AllocID)));
  const { ExternalID, Context, Secrets, Usage } = grantOf(server, allocation, volume, claim);
  const { controller, info } = controllerOf(server, volume.PluginID);
  const ReadOnly = info.SupportsReadOnlyAttach && attachesReadOnly(claim);
  const call = { ExternalID, Context, Secrets, Usage, ReadOnly, ExternalNodeID: claim.ExternalNodeID };
  return { ...atStage(claim, 'granted'), PublishContext: await controller.publish(call, signal) };
};

/** A node that is away is taken to have unmounted. But a local one may have kept its tasks, and they can be ended. */
const unmount: Step = async (server, claim, signal) => {
  const { state, options } = server;
  const { NodeID, AllocID, VolumeID } = claim;
  const isAway = (): boolean => isNodeAway(state, NodeID);
  if (!isAway()) {
    const node = options.nodeAccess(NodeID);
    if (!node) throw new UserError('the node does not answer', { code: 'unavailable' });
    const over = new AbortController();
    const gone = server.until([state.nodes], isAway, AbortSignal.any([signal, over.signal]));
    const released = node.releaseVolumes(AllocID, [VolumeID]).then(() => true);
    if (await Promise.race([released, gone]).finally(() => over.abort())) return afterUnmounting(claim);
    signal.throwIfAborted();
  }
  if (isSoleWriter(claim)) await options.killKeptTasks(NodeID, AllocID);
  return afterUnmounting(claim);
};

const detach: Step = async (server, claim, signal) => {
  const volume = volumeOf(server, claim);
  const isLast = sharersOf(claim, claimsOn(server.state, volume)).length === 0;
  if (isLast) await unpublish(server, volume, claim.ExternalNodeID, signal);
  return undefined;
};

/** A volume or a node that the storage does not know is attached to nothing. */
export async function unpublish(
  server: Server,
  volume: StoredCsiVolume,
  ExternalNodeID: string,
  signal: AbortSignal,
): Promise<void> {
  const { controller } = controllerOf(server, volume.PluginID);
  await controller.unpublish({ ...storedAt(server, volume), ExternalNodeID }, signal).catch((error) => {
    if (!(error instanceof CsiError && error.code === 'NOT_FOUND')) throw error;
  });
}
