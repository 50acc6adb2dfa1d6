import { groupBy, sortBy } from '../../base/collections.ts';
import { earliest, MILLISECOND, type Nanos } from '../../base/time.ts';
import type { Job } from '../../jobspec/types.ts';
import { type Allocation, groupOf, hasEnded, isLive, isWanted } from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import type { Node } from '../../model/nodes/node.ts';
import { type JobKey, jobKey, keyOfJob } from '../../model/record.ts';
import type { SchedulerConfig } from '../../model/scheduling/scheduler-config.ts';
import { type ClusterView, surroundings } from '../cluster-view.ts';
import { advanceDrains } from '../drain.ts';
import { hasVerdict, withVerdict } from '../health.ts';
import { Atlas } from '../placement/atlas.ts';
import type { KnownClaim } from '../placement/csi-users.ts';
import { Ledger } from '../placement/ledger.ts';
import type { VolumeView } from '../placement/volumes.ts';
import type { JobView, Plan } from '../plan.ts';
import type { Placement } from '../reconcile/changes.ts';
import { schedule } from '../schedule.ts';

/** When an allocation was told to leave its node. */
export interface Departure {
  readonly round: number;
  readonly after: Nanos;
}

/** Unix times in nanoseconds are rounded, so the clock moves by whole ticks, and by one at least. */
const TICK = MILLISECOND;
const LATER_THAN_ANY_WRITE = 2 ** 50;

interface Script {
  readonly job: Job;
  readonly allocations: Map<string, Allocation>;
  deployment: Deployment | undefined;
  plan?: Plan;
}

/**
 * Plays a cluster's drains forward on a copy, with the server's own functions. Its nodes are ideal: they stop and start
 * work at once, and all of it turns healthy. Batch work never finishes, since nobody knows when it would.
 */
export class DryRun {
  /** By allocation id. */
  readonly departures = new Map<string, Departure>();
  /** By node id, how long its drain took. */
  readonly completions = new Map<string, Nanos>();
  readonly evicted: Allocation[] = [];
  readonly #start: Nanos;
  readonly #config: SchedulerConfig | undefined;
  readonly #scripts: ReadonlyMap<string, Script>;
  readonly #unended = new Map<string, Allocation>();
  readonly #successors = new Map<string, Allocation>();
  /** Of `#unended`. Counting a large cluster afresh for each plan would take most of the time. */
  readonly #ledger: Ledger;
  readonly #volumes: VolumeView | undefined;
  #atlas: Atlas;
  #elapsed: Nanos = 0;
  #round = 0;

  constructor({ nodes, jobs, bystanders, config, volumes }: ClusterView, now: Nanos) {
    this.#config = config;
    // An ideal node releases a volume as soon as its user has ended.
    const claims = (): KnownClaim[] => volumes?.csi.claims().filter(({ AllocID }) => this.#unended.has(AllocID)) ?? [];
    this.#volumes = volumes && { ...volumes, csi: { ...volumes.csi, claims } };
    this.#start = now;
    this.#atlas = new Atlas(nodes);
    this.#ledger = new Ledger(this.#atlas.byId, bystanders);
    this.#scripts = new Map(
      sortBy(jobs, ({ job }) => -job.Priority).map(({ job, deployment }) => [
        jobKey(keyOfJob(job)),
        { job, deployment, allocations: new Map() },
      ]),
    );
    for (const each of bystanders) this.#unended.set(each.ID, each);
    for (const each of jobs.flatMap(({ allocations }) => allocations)) this.#store(each);
  }

  /** Until every drain is over, or nothing more would happen however long one waited. */
  play(): void {
    for (;;) {
      const nextVerdictAt = this.#judge();
      const hasFreedRoom = this.#obey();
      const { hasMoved, wakeAt } = this.#drain();
      if (this.#evaluate(hasFreedRoom) || hasMoved) continue;
      const next = this.#nodes.some(({ Drain }) => Drain) ? earliest([nextVerdictAt, wakeAt]) : undefined;
      if (next === undefined) return;
      this.#elapsed = Math.max(this.#elapsed + TICK, Math.round((next - this.#start) / TICK) * TICK);
    }
  }

  viewOf(key: JobKey): JobView {
    const script = this.#scripts.get(jobKey(key));
    const allocations = [...(script?.allocations.values() ?? [])];
    return {
      job: script?.job,
      deployment: script?.deployment,
      allocations,
      nodes: this.#nodes,
      atlas: this.#atlas,
      config: this.#config,
      volumes: this.#volumes,
      ...surroundings(() => this.#unended.values()),
      ledgerOfOthers: () => this.#ledger.without(allocations.filter((each) => !hasEnded(each))),
    };
  }

  successorOf(allocationId: string): Allocation | undefined {
    return this.#successors.get(allocationId);
  }

  /** The first allocation of this one's group that is still without a place. */
  unplacedOf(member: JobKey & { readonly TaskGroup: string }): Placement | undefined {
    return this.#scripts.get(jobKey(member))?.plan?.firstUnplaced.get(member.TaskGroup);
  }

  get #nodes(): readonly Node[] {
    return this.#atlas.nodes;
  }

  get #now(): Nanos {
    return this.#start + this.#elapsed;
  }

  #cast(): Allocation[] {
    return [...this.#scripts.values()].flatMap(({ allocations }) =>
      [...allocations.values()].filter((each) => !hasEnded(each)),
    );
  }

  /** Gives the time of the next verdict. */
  #judge(): Nanos | undefined {
    const onTrial = this.#cast().filter((each) => isLive(each) && each.Job.Type === 'service' && !hasVerdict(each));
    const healthyAt = (each: Allocation): Nanos => each.CreateTime + (groupOf(each).Migrate?.MinHealthyTime ?? 0);
    const isDue = (each: Allocation): boolean => healthyAt(each) < this.#now + TICK / 2;
    for (const each of onTrial.filter(isDue)) this.#store(withVerdict(each, true, this.#now));
    return earliest(onTrial.filter((each) => !isDue(each)).map(healthyAt));
  }

  /** Says whether anything ended. */
  #obey(): boolean {
    const stopping = [...this.#unended.values()].filter((each) => !isWanted(each) && !isStuck(each));
    for (const each of stopping) this.#store({ ...each, ClientStatus: 'complete' });
    return stopping.length > 0;
  }

  #drain(): { hasMoved: boolean; wakeAt: Nanos | undefined } {
    const nodes = this.#nodes.filter(({ Drain }) => Drain);
    const jobOf = (key: JobKey): Job | undefined => this.#scripts.get(jobKey(key))?.job;
    const storage = this.#volumes && { csi: this.#volumes.csi, nodes: this.#nodes };
    const { migrate, completed, wakeAt } = advanceDrains(
      { nodes, allocations: this.#cast(), jobOf, storage },
      this.#now,
    );
    for (const each of migrate) this.#store(each);
    for (const id of completed) this.completions.set(id, this.#elapsed);
    const drained = (node: Node): Node => ({ ...node, Drain: false, DrainStrategy: null });
    if (completed.length > 0)
      this.#atlas = new Atlas(this.#nodes.map((node) => (completed.includes(node.ID) ? drained(node) : node)));
    return { hasMoved: migrate.length + completed.length > 0, wakeAt };
  }

  /** Schedules each job that has work to move, or that waits for room. Says whether that changed anything. */
  #evaluate(hasFreedRoom: boolean): boolean {
    const isMarked = (each: Allocation): boolean =>
      isLive(each) && Boolean(each.DesiredTransition?.Migrate) && !this.departures.has(each.ID);
    const marked = groupBy(this.#cast().filter(isMarked), jobKey);
    const departure = { round: ++this.#round, after: this.#elapsed };
    let hasChanged = false;
    for (const [key, script] of this.#scripts) {
      if (!marked.has(key) && !(hasFreedRoom && script.plan?.firstUnplaced.size)) continue;
      for (const { ID } of marked.get(key) ?? []) this.departures.set(ID, departure);
      const seed = `${key}/${this.#round}`;
      script.plan = schedule(this.viewOf(keyOfJob(script.job)), { evaluationId: seed, now: this.#now, seed });
      this.#commit(script, script.plan);
      hasChanged ||= marked.has(key) || script.plan.created.length > 0;
    }
    return hasChanged;
  }

  #commit(script: Script, { created, changed, deployments }: Plan): void {
    script.deployment = deployments.at(-1) ?? script.deployment;
    this.evicted.push(...changed.filter(({ DesiredStatus }) => DesiredStatus === 'evict'));
    for (const each of changed) this.#store(each);
    for (const each of created) {
      this.#store({ ...each, ClientStatus: 'running', CreateIndex: LATER_THAN_ANY_WRITE + this.#round });
      if (each.PreviousAllocation) this.#successors.set(each.PreviousAllocation, each);
    }
  }

  #store(allocation: Allocation): void {
    this.#scripts.get(jobKey(allocation))?.allocations.set(allocation.ID, allocation);
    const change = Number(!hasEnded(allocation)) - Number(this.#unended.has(allocation.ID));
    if (change !== 0) this.#ledger.count(allocation, change > 0 ? 1 : -1);
    if (hasEnded(allocation)) this.#unended.delete(allocation.ID);
    else this.#unended.set(allocation.ID, allocation);
  }
}
