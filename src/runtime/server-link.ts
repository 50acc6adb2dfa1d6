import type { IdentityRequest, SignedIdentity } from '../model/access/identity.ts';
import type { Allocation } from '../model/allocations/allocation.ts';
import type { AllocationReport, Assignments } from '../model/allocations/assignment.ts';
import type { NodeEvent, NodeFingerprint } from '../model/nodes/node.ts';
import type { ConsulInstance } from '../model/services/consul.ts';
import type { Grant } from '../model/volumes/csi-calls.ts';
import type { TaskData } from '../template/task-data.ts';

export interface TaskApiListener {
  close(): Promise<void>;
}

/** All that a node needs of a server. A promise resolves once its write is on disk, and may reject if it cannot be. */
export interface ServerLink {
  /** Makes the node ready, or brings its fingerprint up to date. */
  registerNode(fingerprint: NodeFingerprint): Promise<void>;
  recordNodeEvent(nodeId: string, event: Pick<NodeEvent, 'Subsystem' | 'Message' | 'Details'>): Promise<void>;
  /** Calls back at once, and again whenever the server wants something new of the node. Returns a way to stop. */
  watchAssignments(nodeId: string, apply: (assignments: Assignments) => void): () => void;
  /** The same for the `consul` provider's catalog. It calls back before the write that changed it is acknowledged. */
  watchMesh(apply: (catalog: readonly ConsulInstance[]) => void): () => void;
  dataFor(allocation: Allocation, taskName: string): TaskData;
  /** Signs a new token at each call. Whoever needs the same one again keeps it. */
  identityOf(allocation: Allocation, taskName: string, identity: IdentityRequest): Promise<SignedIdentity>;
  /**
   * One grant for each CSI volume of the allocation that is not a folder. The server lets an allocation start only once
   * it has its claims and the controller has published, so this never waits. Rejects if a claim was refused for good.
   */
  claimVolumes(allocation: Allocation): Promise<readonly Grant[]>;
  /** Answers the API on a new socket at `path`, to whoever has a token. */
  serveTaskApi(path: string): Promise<TaskApiListener>;
  /** Resolves once the agent's own listeners have left the ports that allocations were given. */
  makeWay(): Promise<void>;
  /** Where a task of the node with this address finds Consul's catalog API, as `host:port`, unless that is off. */
  consulAddressFrom(nodeIp: string): string | undefined;
  /** Reports that are made together share one write. */
  reportAllocation(report: AllocationReport): Promise<void>;
}
