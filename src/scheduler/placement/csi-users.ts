import { remember } from '../../base/collections.ts';
import {
  type AllocationRecord,
  allocationIndex,
  isLive,
  isUnknown,
  isWanted,
} from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import { type CsiClaim, claimedVolumeKey, claimKey, claimRequests, type Use } from '../../model/volumes/csi-claim.ts';
import { isOverdue } from '../../model/volumes/csi-obstacle.ts';
import type { CsiVolume, CsiVolumeKey } from '../../model/volumes/csi-volume.ts';
import type { Occupant } from '../plan.ts';

export type CsiOffer = Pick<CsiVolume, 'PluginID' | 'RequestedCapabilities' | 'Topologies' | 'Deleting'>;

type Claimant = Pick<AllocationRecord, 'Name' | 'JobID' | 'TaskGroup'>;

export interface KnownClaim
  extends Use,
    Pick<CsiClaim, 'Namespace' | 'VolumeID' | 'AllocID' | 'NodeID' | 'NodeName' | 'Stage' | 'Failure'> {
  /** Undefined once its allocation has been collected. */
  readonly claimant: Claimant | undefined;
}

export interface CsiView {
  volume(key: CsiVolumeKey): CsiOffer | undefined;
  /** A function, because only a group with such a volume needs them. */
  claims(): readonly KnownClaim[];
  /** Set to overlook what passes by itself, such as a plugin that is starting. */
  readonly isPatient?: boolean;
}

/** An allocation that has a claim on a volume, or has been placed and will make one. */
export interface CsiUser extends Omit<KnownClaim, 'Stage' | 'Failure'> {
  /** `replaceable`: stuck or out of touch. `leaving`: told to stop, or ended and not yet released. */
  readonly standing: 'staying' | 'replaceable' | 'leaving';
  readonly hasClaimed: boolean;
  /** Whether it should have let go by now. */
  readonly isOverdue: boolean;
}

/** Who uses which CSI volume, as of the plan so far. It reads nothing until it is first asked. */
export class CsiUsers {
  readonly #read: () => Registers;
  #registers: Registers | undefined;
  /** What was counted before the first question. */
  readonly #backlog: [Occupant, 1 | -1][] = [];

  /** `stopping` has the ids of those that the plan stops. */
  constructor(view: CsiView | undefined, unended: () => Iterable<Occupant>, stopping: ReadonlySet<string>) {
    this.#read = () => {
      const registers = new Registers(view?.claims() ?? []);
      for (const each of unended()) registers.enter(each, stopping.has(each.ID) ? 'leaving' : standingOf(each));
      return registers;
    };
  }

  count(allocation: Occupant, change: 1 | -1): void {
    if (this.#registers) this.#registers.enter(allocation, change > 0 ? standingOf(allocation) : 'leaving');
    else this.#backlog.push([allocation, change]);
  }

  /** `key` is that of a volume. */
  of(key: string): CsiUser[] {
    return [...(this.#open().byVolume.get(key)?.values() ?? [])];
  }

  on(nodeId: string): CsiUser[] {
    return [...(this.#open().byNode.get(nodeId)?.values() ?? [])];
  }

  #open(): Registers {
    if (this.#registers) return this.#registers;
    this.#registers = this.#read();
    for (const [allocation, change] of this.#backlog) this.count(allocation, change);
    return this.#registers;
  }
}

const standingOf = (allocation: Occupant): CsiUser['standing'] =>
  !isWanted(allocation) ? 'leaving' : isLive(allocation) && !isStuck(allocation) ? 'staying' : 'replaceable';

class Registers {
  /** The inner key of each is that of the claim. */
  readonly byVolume = new Map<string, Map<string, CsiUser>>();
  readonly byNode = new Map<string, Map<string, CsiUser>>();
  readonly #claims = new Map<string, KnownClaim[]>();

  constructor(claims: readonly KnownClaim[]) {
    for (const claim of claims) {
      remember(this.#claims, claim.AllocID, () => []).push(claim);
      this.#put({ ...claim, standing: 'leaving', hasClaimed: true, isOverdue: isOverdue(claim) });
    }
  }

  /** A claim has the last word on its modes, since a reader takes on those that it finds. */
  enter(allocation: Occupant, standing: CsiUser['standing']): void {
    const { ID: AllocID, Namespace, NodeID, NodeName, Job, TaskGroup, ClientStatus } = allocation;
    const group = Job?.TaskGroups.find(({ Name }) => Name === TaskGroup);
    const lingers = isStuck(allocation) || isUnknown(allocation);
    const user = { AllocID, Namespace, NodeID, NodeName, claimant: allocation, standing, isOverdue: lingers };
    for (const request of group?.Volumes ? claimRequests(group, allocationIndex(allocation)) : [])
      this.#put({ ...request, ...user, hasClaimed: ClientStatus !== 'pending' });
    for (const claim of this.#claims.get(AllocID) ?? []) this.#put({ ...claim, ...user, hasClaimed: true });
  }

  #put(user: CsiUser): void {
    remember(this.byVolume, claimedVolumeKey(user), () => new Map()).set(claimKey(user), user);
    remember(this.byNode, user.NodeID, () => new Map()).set(claimKey(user), user);
  }
}
