import { mapValues, remember } from '../base/collections.ts';
import { completeJob } from '../jobspec/complete.ts';
import { decodeJobJson } from '../jobspec/from-json.ts';
import type { Job, Network, TaskGroup } from '../jobspec/types.ts';
import type { AllocatedResources } from '../model/allocations/allocated-resources.ts';
import type { Allocation, AllocationStub } from '../model/allocations/allocation.ts';
import { type Deployment, isPartOf } from '../model/jobs/deployment.ts';
import type { JobStub } from '../model/jobs/job-summary.ts';
import type { Node } from '../model/nodes/node.ts';
import { jobKey } from '../model/record.ts';
import type { PlacementMetrics } from '../model/scheduling/placement.ts';

/** A list leaves them out, and the scheduler never reads them. */
const NO_METRICS: PlacementMetrics = {
  NodePool: '',
  NodesInPool: 0,
  NodesAvailable: null,
  NodesEvaluated: 0,
  NodesFiltered: 0,
  ClassFiltered: null,
  ConstraintFiltered: null,
  NodesExhausted: 0,
  ClassExhausted: null,
  DimensionExhausted: null,
  QuotaExhausted: null,
  ResourcesExhausted: null,
  ScoreMetaData: null,
  Scores: null,
  AllocationTime: 0,
  CoalescedFailures: 0,
};

/** With the defaults of what the answer left out. */
export const wholeJob = (answered: unknown): Job => completeJob(decodeJobJson(answered).job);

/** Makes the records that the scheduler expects out of what a cluster answers. Nomad leaves out what is empty. */
export class Normaliser {
  /** What the scheduler cannot judge of the jobs, in words. */
  readonly unjudged = new Set<string>();
  readonly #isNomad: boolean;
  /** For each address, the node that gives it, or null if several do. */
  readonly #holders = new Map<string, string | null>();
  readonly #outlines = new Map<string, Job>();

  constructor(nodes: readonly Node[]) {
    this.#isNomad = nodes.some(({ Attributes }) => Attributes?.['nomadish.version'] === undefined);
    for (const { ID, NodeResources } of nodes) {
      const addresses = (NodeResources.NodeNetworks ?? []).flatMap(({ Addresses }) => Addresses ?? []);
      for (const address of new Set(addresses.map(({ Address }) => Address)))
        this.#holders.set(address, this.#holders.has(address) ? null : ID);
    }
  }

  node(node: Node): Node {
    const { ID, NodeResources } = node;
    const NodeNetworks = (NodeResources.NodeNetworks ?? []).map((network) => ({
      ...network,
      Addresses: (network.Addresses ?? []).map((each) => ({ ...each, Address: this.#address(each.Address, ID) })),
    }));
    return {
      ...node,
      Meta: node.Meta ?? {},
      Attributes: node.Attributes ?? {},
      Drivers: node.Drivers ?? {},
      NodeResources: { ...NodeResources, Networks: NodeResources.Networks ?? [], NodeNetworks },
    };
  }

  job(answered: unknown): Job {
    const job = wholeJob(answered);
    if (this.#isNomad) for (const group of job.TaskGroups) this.#noteUnjudged(group, job);
    return job;
  }

  /** Stands in for a job that was not read. Preemption asks no more of it. */
  outline(stub: AllocationStub, listed: JobStub | undefined): Job {
    return remember(this.#outlines, jobKey(stub), () =>
      this.job({ ID: stub.JobID, Namespace: stub.Namespace, Type: stub.JobType, Priority: listed?.Priority }),
    );
  }

  allocation(stub: AllocationStub, job: Job, deployment: Deployment | undefined): Allocation {
    return {
      ...stub,
      Job: job,
      AllocatedResources: this.#resources(stub),
      Metrics: NO_METRICS,
      TaskStates: stub.TaskStates ?? undefined,
      DeploymentID: deployment && isPartOf(deployment, stub) ? deployment.ID : undefined,
      DeploymentStatus: stub.DeploymentStatus ?? undefined,
      RescheduleTracker: stub.RescheduleTracker ?? undefined,
      PreemptedAllocations: stub.PreemptedAllocations ?? undefined,
      AllocModifyIndex: stub.ModifyIndex,
    };
  }

  /** Local nodes share the ports of an address. Nomad's never do, even if they give the same address. */
  #address(address: string, nodeId: string): string {
    return this.#isNomad && this.#holders.get(address) !== nodeId ? `${address}%${nodeId}` : address;
  }

  /** Nomad hands on what an allocation holds as soon as it is told to stop. */
  #resources({ AllocatedResources: answered, NodeID, DesiredStatus }: AllocationStub): AllocatedResources {
    const held = this.#isNomad && DesiredStatus !== 'run' ? undefined : answered;
    const onNode = (network: Network): Network => ({ ...network, IP: this.#address(network.IP ?? '', NodeID) });
    return {
      Tasks: mapValues(held?.Tasks ?? {}, (task) => ({ ...task, Networks: task.Networks?.map(onNode) ?? null })),
      TaskLifecycles: held?.TaskLifecycles ?? {},
      Shared: {
        DiskMB: held?.Shared.DiskMB ?? 0,
        Networks: held?.Shared.Networks ?? null,
        Ports: held?.Shared.Ports?.map((port) => ({ ...port, HostIP: this.#address(port.HostIP, NodeID) })) ?? null,
      },
    };
  }

  /** The scheduler here knows a device by its name alone. Nor do Nomad's claims say whose a sticky volume is. */
  #noteUnjudged({ Name, Volumes, Tasks }: TaskGroup, { ID }: Job): void {
    const devices = Tasks.flatMap(({ Resources }) => Resources.Devices ?? []);
    const wanted = [
      ...Object.values(Volumes ?? {}).flatMap(({ Sticky, Source }) =>
        Sticky ? `the claims on volume "${Source}"` : [],
      ),
      ...devices.flatMap((device) => (device.Constraints ? `the constraints on device "${device.Name}"` : [])),
    ];
    for (const each of wanted) this.unjudged.add(`${each} of ${ID}.${Name}`);
  }
}
