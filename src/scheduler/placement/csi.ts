// What a group's CSI volumes have against a node.

import { groupBy } from '../../base/collections.ts';
import { plural } from '../../base/words.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import type { Job, TaskGroup } from '../../jobspec/types.ts';
import type { Node } from '../../model/nodes/node.ts';
import { shortId } from '../../model/record.ts';
import type { StorageFault } from '../../model/scheduling/explanation.ts';
import {
  type ClaimRequest,
  claimedVolumeKey,
  claimRequests,
  refusalOf,
  type Use,
} from '../../model/volumes/csi-claim.ts';
import { CSI_REASONS } from '../../model/volumes/csi-obstacle.ts';
import { pluginOn } from '../../model/volumes/csi-plugin.ts';
import { isFolder } from '../../model/volumes/csi-volume.ts';
import { type Cluster, controllerRefusals, nodePluginRefusals, topologyRefusals } from './csi-plugins.ts';
import type { CsiOffer, CsiUser, CsiUsers, CsiView } from './csi-users.ts';
import { filtered, passing, type Refusal } from './refusal.ts';
import { describeCapability } from './volumes.ts';

interface Wish {
  readonly request: ClaimRequest;
  readonly volume: CsiOffer;
}

/** What one allocation of a group asks of CSI volumes. */
export class CsiDemand {
  readonly #job: Job;
  readonly #group: TaskGroup;
  readonly #view: CsiView;
  readonly #cluster: Cluster;
  /** For the volumes that exist. */
  readonly #wishes: Wish[] = [];
  /** What holds whatever the node. */
  readonly #everywhere: Refusal[] = [];

  /** Undefined if it asks nothing, or there is no view to judge it by. */
  static of(
    job: Job,
    group: TaskGroup,
    index: number,
    view: CsiView | undefined,
    cluster: Cluster,
  ): CsiDemand | undefined {
    const requests = view && group.Volumes ? claimRequests(group, index) : [];
    return view && requests.length > 0 ? new CsiDemand(job, group, requests, view, cluster) : undefined;
  }

  private constructor(job: Job, group: TaskGroup, requests: readonly ClaimRequest[], view: CsiView, cluster: Cluster) {
    this.#job = job;
    this.#group = group;
    this.#view = view;
    this.#cluster = cluster;
    for (const request of requests) {
      const volume = view.volume({ Namespace: job.Namespace, ID: request.VolumeID });
      if (volume) this.#wishes.push({ request, volume });
      this.#everywhere.push(...(volume ? unusable({ request, volume }, cluster) : [missing(request)]));
    }
  }

  /** Whoever else uses the volumes. */
  nodeRefusals(node: Node): Refusal[] {
    const here = this.#wishes
      .filter(({ volume }) => !isFolder(volume))
      .flatMap(({ request, volume }) => [
        ...this.#topologyRefusals({ request, volume }, node),
        ...nodePluginRefusals(volume.PluginID, node, this.#cluster),
      ]);
    return this.#lastingFirst([...here, ...this.#everywhere]);
  }

  claimRefusals(node: Node, users: CsiUsers): Refusal[] {
    const held = this.#wishes.flatMap((wish) => {
      const key = claimedVolumeKey({ Namespace: this.#job.Namespace, VolumeID: wish.request.VolumeID });
      return this.#conflicts(wish, this.#rivalsAmong(users.of(key)));
    });
    return this.#lastingFirst([...held, ...this.#beyondLimits(node, users)]);
  }

  /** Whoever counts on a plugin that has yet to speak must expect it to say what it says on other nodes. */
  #topologyRefusals({ request, volume }: Wish, node: Node): Refusal[] {
    const hasSpoken = (each: Node): boolean => Boolean(pluginOn(each, 'node', volume.PluginID)?.NodeInfo);
    const models = this.#view.isPatient && !hasSpoken(node) ? (this.#cluster.nodes ?? []).filter(hasSpoken) : [node];
    const verdicts = models.map((each) => topologyRefusals(request.VolumeID, volume, each));
    return verdicts.find(({ length }) => length === 0) ?? verdicts[0] ?? [];
  }

  /** Metrics count a node's first refusal, and whoever reads them must not wait in vain. */
  #lastingFirst(refusals: readonly Refusal[]): Refusal[] {
    const lasting = refusals.filter(({ passes }) => !passes);
    return this.#view.isPatient ? lasting : [...lasting, ...refusals.filter(({ passes }) => passes)];
  }

  /** A replacement is placed while its predecessor has the claim, and waits for it on its node. */
  #rivalsAmong(users: readonly CsiUser[]): CsiUser[] {
    const job = this.#job;
    const givesWay = ({ Namespace, claimant, standing }: CsiUser): boolean =>
      Namespace === job.Namespace &&
      claimant?.JobID === job.ID &&
      (standing === 'leaving' ||
        (standing === 'replaceable' && claimant.TaskGroup === this.#group.Name && !runsOnEveryNode(job)));
    return users.filter((each) => !givesWay(each));
  }

  #conflicts({ request, volume }: Wish, rivals: readonly CsiUser[]): Refusal[] {
    const holderAmong = (holders: readonly CsiUser[]): CsiUser | undefined => {
      const refusal = refusalOf(request, volume, holders);
      return refusal && 'holder' in refusal ? refusal.holder : undefined;
    };
    const staying = rivals.filter(stays);
    const holder = holderAmong(staying);
    if (holder) return [heldBy(holder, request, this.#kindOf(holder, request))];
    const leaver = holderAmong(rivals);
    if (leaver) return [passing(heldBy(leaver, request, 'volume'), 'claim to be released')];
    // Were this one to claim first, it would fix a mode that keeps the other out for good.
    const overtaken = staying.find((each) => !each.hasClaimed && refusalOf(each, volume, [request])?.kind === 'mode');
    return overtaken ? [passing(heldBy(overtaken, request, 'volume'), 'its writer to claim it')] : [];
  }

  #kindOf(holder: CsiUser, request: ClaimRequest): StorageFault['Kind'] {
    const { claimant, standing } = holder;
    const { Name, Count, Update } = this.#group;
    if (standing !== 'staying') return 'volume';
    if (claimant?.JobID !== this.#job.ID) return 'claim';
    if (claimant.TaskGroup !== Name) return 'own claim';
    if (Update?.Canary && Count === 1 && !runsOnEveryNode(this.#job)) return 'canary';
    return describeUse(holder) === describeUse(request) ? 'own claim' : 'earlier claim';
  }

  /** A volume counts once on a node, however many allocations share it. */
  #beyondLimits(node: Node, users: CsiUsers): Refusal[] {
    return [...groupBy(this.#wishes, ({ volume }) => volume.PluginID)].flatMap(([pluginId, wishes]) => {
      const limit = pluginOn(node, 'node', pluginId)?.NodeInfo?.MaxVolumes;
      if (!limit) return [];
      const { Namespace } = this.#job;
      const wanted = wishes.map(({ request }) => claimedVolumeKey({ Namespace, VolumeID: request.VolumeID }));
      const present = this.#rivalsAmong(users.on(node.ID)).filter(
        (each) => this.#view.volume({ Namespace: each.Namespace, ID: each.VolumeID })?.PluginID === pluginId,
      );
      const fitsBeside = (others: readonly CsiUser[]): boolean =>
        new Set([...wanted, ...others.map(claimedVolumeKey)]).size <= limit;
      if (fitsBeside(present)) return [];
      const taken = `${new Set(present.map(claimedVolumeKey)).size} of ${limit} in use`;
      const refusal: Refusal = {
        ...filtered(CSI_REASONS.volumeLimit(pluginId, node.ID), `room for ${plural(wanted.length, 'volume')}`, taken),
        check: `volume limit of CSI plugin "${pluginId}"`,
        storage: { Kind: 'limit', ID: pluginId },
      };
      const isSoonFree = fitsBeside(present.filter(stays));
      return isSoonFree ? passing(refusal, 'claim to be released') : refusal;
    });
  }
}

const stays = ({ standing, isOverdue }: CsiUser): boolean => standing !== 'leaving' || isOverdue;

const ofVolume = (refusal: Refusal, ID: string, Kind: StorageFault['Kind']): Refusal => ({
  ...refusal,
  check: `CSI volume "${ID}"`,
  storage: { Kind, ID },
});

const missing = ({ VolumeID }: ClaimRequest): Refusal =>
  ofVolume(filtered(CSI_REASONS.missingVolume(VolumeID), 'it registered', undefined), VolumeID, 'missing volume');

function unusable({ request, volume }: Wish, cluster: Cluster): Refusal[] {
  const { VolumeID, ReadOnly } = request;
  const wanted = describeCapability(request);
  const offered = `only ${(volume.RequestedCapabilities ?? []).map(describeCapability).join(', ')}`;
  const unoffered = ofVolume(filtered(CSI_REASONS.capability(VolumeID, wanted), wanted, offered), VolumeID, 'volume');
  const unschedulable = CSI_REASONS.unschedulable(VolumeID, ReadOnly);
  const doomed = ofVolume(filtered(unschedulable, 'it usable', 'it being deleted'), VolumeID, 'volume');
  return [
    ...(volume.Deleting ? [doomed] : []),
    ...(refusalOf(request, volume, []) ? [unoffered] : []),
    ...controllerRefusals(volume.PluginID, unschedulable, cluster),
  ];
}

const describeUse = (use: Use): string => `to ${use.ReadOnly ? 'read' : 'write'} as ${describeCapability(use)}`;

function heldBy(holder: CsiUser, request: ClaimRequest, kind: StorageFault['Kind']): Refusal {
  const { claimant, AllocID, NodeName, standing, hasClaimed } = holder;
  const who = [claimant?.Name ?? 'a collected allocation', hasClaimed && AllocID && `(${shortId(AllocID)})`];
  const how = standing === 'leaving' ? 'still held' : hasClaimed ? 'held' : 'taken';
  const modes = describeCapability(holder) === describeCapability(request) ? '' : ` ${describeUse(holder)}`;
  const actual = `it ${how} by ${who.filter(Boolean).join(' ')}${NodeName && ` on ${NodeName}`}${modes}`;
  const { VolumeID, ReadOnly } = request;
  return {
    ...filtered(CSI_REASONS.claimed(VolumeID, ReadOnly), describeUse(request), actual),
    check: `claim on CSI volume "${VolumeID}"`,
    storage: { Kind: kind, ID: VolumeID, HolderJobID: claimant?.JobID },
  };
}
