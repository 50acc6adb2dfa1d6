import { groupBy } from '../base/collections.ts';
import { SECOND } from '../base/time.ts';
import type { Job } from '../jobspec/types.ts';
import type { Allocation, AllocationHealth } from '../model/allocations/allocation.ts';
import type { Deployment } from '../model/jobs/deployment.ts';
import { keyOfJob, UNSTORED } from '../model/record.ts';
import type { Chance } from './chance.ts';
import type { Site } from './placement/placer.ts';
import type { FollowUp, Occasion, Plan } from './plan.ts';
import type { Transition } from './reconcile/absence.ts';
import { type Delay, type Placement, STOPPED, type StopReason } from './reconcile/changes.ts';

/** Retries that fall due this close together share one evaluation. */
const FOLLOW_UP_WINDOW = SECOND;

const UNPROVEN_CANARY: AllocationHealth = { Healthy: null, Canary: true, Timestamp: null, ModifyIndex: 0 };

export interface Preemption {
  readonly victim: Allocation;
  readonly by: Allocation;
}

/** Turns changes into the records of a plan. */
export class Draft {
  readonly #occasion: Occasion;
  readonly #chance: Chance;
  readonly #deployment: Deployment | undefined;
  readonly #created: Allocation[] = [];
  readonly #changed = new Map<string, Allocation>();
  readonly #evictions = new Map<string, Preemption>();
  readonly #followUps: FollowUp[] = [];

  /** `deployment` is the one that allocations of the current version join. */
  constructor(occasion: Occasion, chance: Chance, deployment: Deployment | undefined) {
    this.#occasion = occasion;
    this.#chance = chance;
    this.#deployment = deployment;
  }

  /** These come first: every other change starts from an allocation as they leave it. */
  transit(transitions: readonly Transition[]): void {
    for (const { allocation } of transitions)
      this.#changed.set(allocation.ID, { ...allocation, ModifyTime: this.#occasion.now });
    const followUps = transitions.flatMap(({ followUp }) => followUp ?? []);
    for (const followUp of new Map(followUps.map((each) => [`${each.trigger} ${each.at}`, each])).values()) {
      this.#followUps.push({ evaluationId: this.#chance.id(), ...followUp });
    }
  }

  stop(allocation: Allocation, reason: StopReason): void {
    const isLost = reason === 'lost';
    this.#edit(allocation, {
      DesiredStatus: 'stop',
      DesiredDescription: STOPPED[reason],
      ...(isLost && { ClientStatus: 'lost' }),
    });
  }

  /** A new deployment judges the allocation's health afresh. */
  updateInPlace(allocation: Allocation, job: Job): void {
    const { DeploymentID, DeploymentStatus, ...rest } = allocation;
    const membership = this.#membership(job, allocation.TaskGroup);
    this.#changed.delete(allocation.ID);
    this.#edit(rest, { Job: job, EvalID: this.#occasion.evaluationId, ...membership });
  }

  followUp(delays: readonly Delay[]): void {
    const unattended = delays.filter(({ allocation }) => !allocation.FollowupEvalID);
    for (const batch of groupBy(unattended, ({ until }) => Math.floor(until / FOLLOW_UP_WINDOW)).values()) {
      const evaluationId = this.#chance.id();
      this.#followUps.push({
        evaluationId,
        trigger: 'alloc-reschedule',
        at: batch.reduce((last, { until }) => Math.max(last, until), 0),
      });
      for (const { allocation } of batch) this.#edit(allocation, { FollowupEvalID: evaluationId });
    }
  }

  create(placement: Placement, groupName: string, { node, resources, metrics, victims }: Site): Allocation {
    const { job, name, isCanary, previous, stopsPrevious, tracker } = placement;
    const { evaluationId, now } = this.#occasion;
    const allocation: Allocation = {
      ID: this.#chance.id(),
      Name: name,
      ...keyOfJob(job),
      Job: job,
      TaskGroup: groupName,
      EvalID: evaluationId,
      NodeID: node.ID,
      NodeName: node.Name,
      AllocatedResources: resources,
      Metrics: metrics,
      DesiredStatus: 'run',
      ClientStatus: 'pending',
      ...this.#membership(job, groupName),
      ...(isCanary && { DeploymentStatus: UNPROVEN_CANARY }),
      ...(previous && { PreviousAllocation: previous.ID }),
      ...(tracker && { RescheduleTracker: tracker }),
      ...(victims.length > 0 && { PreemptedAllocations: victims.map(({ ID }) => ID) }),
      ...UNSTORED,
      AllocModifyIndex: 0,
      CreateTime: now,
      ModifyTime: now,
    };
    this.#created.push(allocation);
    if (previous) this.#edit(previous, { NextAllocation: allocation.ID });
    if (previous && stopsPrevious) this.stop(previous, stopsPrevious);
    for (const victim of victims) this.#evict(victim, allocation);
    return allocation;
  }

  hasEvicted({ ID }: Allocation): boolean {
    return this.#evictions.has(ID);
  }

  evictions(): Preemption[] {
    return [...this.#evictions.values()];
  }

  records(): Pick<Plan, 'created' | 'changed' | 'followUps'> {
    return { created: this.#created, changed: [...this.#changed.values()], followUps: this.#followUps };
  }

  #evict(victim: Allocation, by: Allocation): void {
    this.#evictions.set(victim.ID, { victim, by });
    this.#edit(victim, {
      DesiredStatus: 'evict',
      DesiredDescription: `Preempted by alloc ID ${by.ID}`,
      PreemptedByAllocation: by.ID,
    });
  }

  #membership(job: Job, groupName: string): Pick<Allocation, 'DeploymentID'> {
    const deployment = this.#deployment;
    const joins = deployment?.JobVersion === job.Version && Object.hasOwn(deployment.TaskGroups, groupName);
    return joins ? { DeploymentID: deployment.ID } : {};
  }

  #edit(allocation: Allocation, fields: Partial<Allocation>): void {
    const latest = this.#changed.get(allocation.ID) ?? allocation;
    this.#changed.set(allocation.ID, { ...latest, ...fields, ModifyTime: this.#occasion.now });
  }
}
