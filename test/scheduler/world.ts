import { MILLISECOND, SECOND, toTimestamp } from '../../src/base/time.ts';
import { sameSpecification } from '../../src/jobspec/compare.ts';
import type { Job } from '../../src/jobspec/types.ts';
import {
  type Allocation,
  groupOf,
  hasEnded,
  isLive,
  isUnknown,
  isWanted,
  mayBeLive,
} from '../../src/model/allocations/allocation.ts';
import { withState } from '../../src/model/allocations/disconnect.ts';
import { type Deployment, isActive } from '../../src/model/jobs/deployment.ts';
import type { Node } from '../../src/model/nodes/node.ts';
import { DEFAULT_SCHEDULER_CONFIG } from '../../src/model/scheduling/scheduler-config.ts';
import { advanceDeployment } from '../../src/scheduler/deployment-progress.ts';
import { advanceDrains } from '../../src/scheduler/drain.ts';
import type { JobView, Plan } from '../../src/scheduler/plan.ts';
import { schedule } from '../../src/scheduler/schedule.ts';

const START = Date.UTC(2026, 0, 1) * MILLISECOND;

/** Sees each call of the scheduler's three entry points, once its result has been stored. */
export interface Observer {
  planned?(plan: Plan, view: JobView, world: World): void;
  deploymentAdvanced?(deployment: Deployment, world: World): void;
  drainsAdvanced?(world: World): void;
}

/**
 * The least of a server that the scheduler's functions need: it stores what they return, and calls them only when they
 * ask for it or something has changed. What happens is written to `log`, one line for each change.
 */
export class World {
  now = START;
  log: string[] = [];
  config = DEFAULT_SCHEDULER_CONFIG;
  readonly nodes = new Map<string, Node>();
  readonly allocations = new Map<string, Allocation>();
  readonly deployments = new Map<string, Deployment>();
  /** Oldest first. */
  readonly versions = new Map<string, Job[]>();
  readonly #observer: Observer;
  readonly #due = new Set<string>();
  /** Why each job that waits for room is waiting. */
  readonly #blocked = new Map<string, string>();
  #followUps: { jobId: string; at: number }[] = [];
  #wakeAt = Infinity;
  #index = 1;

  constructor(nodes: readonly Node[], observer: Observer = {}) {
    for (const node of nodes) this.nodes.set(node.ID, node);
    this.#observer = observer;
  }

  job = (id: string) => this.versions.get(id)?.at(-1);
  live = () => [...this.allocations.values()].filter(isLive);
  unended = () => [...this.allocations.values()].filter((each) => !hasEnded(each));

  register(job: Job) {
    const versions = this.versions.get(job.ID) ?? [];
    const last = versions.at(-1);
    if (!last || !sameSpecification(last, job)) {
      const CreateIndex = last?.CreateIndex ?? ++this.#index;
      this.versions.set(job.ID, [...versions, { ...job, Version: versions.length, CreateIndex, Stable: false }]);
    }
    this.#due.add(job.ID);
  }

  purge(id: string) {
    this.versions.delete(id);
    this.#due.add(id);
  }

  changeNode(node: Node) {
    this.nodes.set(node.ID, { ...node, ModifyIndex: ++this.#index });
    this.#reconsiderAll();
  }

  removeNode(id: string) {
    this.nodes.delete(id);
    this.#reconsiderAll();
  }

  changeAllocation(allocation: Allocation) {
    this.#store(allocation);
    this.#due.add(allocation.JobID);
  }

  /** A node's report that all of an allocation's tasks are in this state. */
  report(allocation: Allocation, ClientStatus: 'running' | 'complete' | 'failed') {
    const time = toTimestamp(this.now);
    const state = {
      State: ClientStatus === 'running' ? ('running' as const) : ('dead' as const),
      Failed: ClientStatus === 'failed',
      StartedAt: time,
      FinishedAt: ClientStatus === 'running' ? null : time,
      ...{ Restarts: 0, LastRestart: null, Paused: '', Events: null },
    };
    const TaskStates = Object.fromEntries(groupOf(allocation).Tasks.map(({ Name }) => [Name, state]));
    const reported = { ...allocation, ClientStatus, TaskStates };
    if (isUnknown(allocation)) {
      const noted = { ...withState(reported, ClientStatus, this.now), FollowupEvalID: undefined };
      this.changeAllocation(mayBeLive(noted) ? { ...noted, ClientStatus: 'unknown' } : noted);
    } else this.#store(reported);
    if (ClientStatus === 'failed') this.#due.add(allocation.JobID);
    if (ClientStatus !== 'running') for (const id of this.#blocked.keys()) this.#due.add(id);
  }

  /** The nodes do as they are told, until there is nothing more to do. A task of the release `broken` fails. */
  obey() {
    for (;;) {
      const behind = this.unended().filter(
        (each) =>
          this.nodes.get(each.NodeID)?.Status === 'ready' && (!isWanted(each) || each.ClientStatus !== 'running'),
      );
      if (behind.length === 0) return;
      for (const each of behind) {
        const isBroken = groupOf(each).Tasks[0]?.Env?.RELEASE === 'broken';
        this.report(each, !isWanted(each) ? 'complete' : isBroken ? 'failed' : 'running');
      }
      this.settle();
    }
  }

  /** Time passes, from one requested wake-up to the next. */
  wait(seconds: number, afterEach = () => {}) {
    const end = this.now + seconds * SECOND;
    while (this.now < end) {
      const next = Math.min(this.#wakeAt, ...this.#followUps.map(({ at }) => at));
      if (next <= this.now) throw new Error('a wake-up was asked for in the past');
      this.now = Math.min(end, next);
      if (next > end) return;
      for (const { jobId, at } of this.#followUps) if (at <= this.now) this.#due.add(jobId);
      this.#followUps = this.#followUps.filter(({ at }) => at > this.now);
      this.settle();
      afterEach();
    }
  }

  settle() {
    for (let round = 0; round < 100; round++) {
      for (const id of [...this.#due]) {
        this.#due.delete(id);
        this.#evaluate(id);
      }
      const deployments = [...this.deployments.values()].filter(isActive);
      const wakeTimes = [...deployments.map((each) => this.#advanceDeployment(each)), this.#advanceDrains()];
      this.#wakeAt = Math.min(...wakeTimes.map((time) => time ?? Infinity));
      if (this.#due.size === 0) return;
    }
    throw new Error('the cluster does not settle');
  }

  view(jobId: string): JobView {
    const occupants = this.unended();
    return {
      job: this.job(jobId),
      allocations: [...this.allocations.values()].filter(({ JobID }) => JobID === jobId),
      deployment: [...this.deployments.values()].findLast(({ JobID }) => JobID === jobId),
      nodes: [...this.nodes.values()],
      occupants: () => occupants,
      allocationsOn: (nodeId) => occupants.filter(({ NodeID }) => NodeID === nodeId),
      config: this.config,
    };
  }

  occasion = () => ({ evaluationId: `evaluation-${this.#index}`, now: this.now, seed: `seed-${this.#index}` });

  deploymentView(deployment: Deployment) {
    return {
      deployment,
      job: this.job(deployment.JobID),
      allocations: [...this.allocations.values()].filter(({ DeploymentID }) => DeploymentID === deployment.ID),
      stableJob: this.versions.get(deployment.JobID)?.findLast((job) => job.Stable),
    };
  }

  drainView() {
    const nodes = [...this.nodes.values()].filter(({ Drain }) => Drain);
    const jobIds = this.unended().flatMap(({ NodeID, JobID }) => (this.nodes.get(NodeID)?.Drain ? JobID : []));
    const allocations = this.unended().filter(({ JobID }) => jobIds.includes(JobID));
    return { nodes, allocations, jobOf: ({ JobID }: { JobID: string }) => this.job(JobID) };
  }

  #evaluate(jobId: string) {
    this.#index++;
    const view = this.view(jobId);
    const plan = schedule(view, this.occasion());
    for (const each of plan.deployments) this.#storeDeployment(each);
    for (const each of plan.changed) {
      const before = this.allocations.get(each.ID) as Allocation;
      if (each.ClientStatus !== before.ClientStatus && (isUnknown(each) || hasEnded(each)))
        this.log.push(`${each.ClientStatus} ${label(each)}`);
      else if (mayBeLive(before) && !mayBeLive(each)) this.log.push(`${each.DesiredStatus} ${label(each)}`);
      else if (isUnknown(before) && isLive(each)) this.log.push(`reconnect ${label(each)}`);
      else if (each.Job !== before.Job) this.log.push(`update ${label(each)}`);
    }
    for (const each of plan.created) {
      this.log.push(`${each.DeploymentStatus?.Canary ? 'canary' : 'place'} ${label(each)} on ${each.NodeName}`);
    }
    for (const each of [...plan.changed, ...plan.created]) this.#store(each);
    for (const { at } of plan.followUps) {
      this.#followUps.push({ jobId, at });
      this.log.push(`retry ${jobId} in ${(at - this.now) / SECOND}s`);
    }
    for (const { JobID } of plan.annotations.PreemptedAllocs ?? []) this.#due.add(JobID);
    this.#noteFailures(jobId, plan);
    this.#observer.planned?.(plan, view, this);
  }

  #noteFailures(jobId: string, { failures, queued }: Plan) {
    const lines = Object.entries(failures).map(([group, { ConstraintFiltered, DimensionExhausted }]) => {
      const reasons = Object.keys({ ...ConstraintFiltered, ...DimensionExhausted }).join(', ');
      return `blocked ${queued[group]} of ${jobId}: ${reasons || 'no nodes'}`;
    });
    if (lines.join() !== this.#blocked.get(jobId)) this.log.push(...lines);
    if (lines.length > 0) this.#blocked.set(jobId, lines.join());
    else this.#blocked.delete(jobId);
  }

  #advanceDeployment(before: Deployment) {
    const view = this.deploymentView(before);
    const { deployment, allocations, needsEvaluation, revertTo, wakeAt } = advanceDeployment(view, this.now);
    this.#storeDeployment(deployment);
    for (const each of allocations) this.#store(each);
    if (deployment.Status === 'successful') {
      this.versions.get(deployment.JobID)?.splice(-1, 1, { ...(view.job as Job), Stable: true });
    }
    this.#observer.deploymentAdvanced?.(deployment, this);
    if (needsEvaluation) this.#due.add(deployment.JobID);
    if (revertTo) this.register(revertTo);
    return wakeAt;
  }

  #advanceDrains() {
    const { migrate, completed, judged, wakeAt } = advanceDrains(this.drainView(), this.now);
    for (const each of judged) this.#store(each);
    for (const each of migrate) this.changeAllocation(each);
    for (const id of completed) {
      this.nodes.set(id, { ...(this.nodes.get(id) as Node), Drain: false, DrainStrategy: null });
      this.log.push(`drained ${id}`);
    }
    this.#observer.drainsAdvanced?.(this);
    return wakeAt;
  }

  #storeDeployment(deployment: Deployment) {
    const { ID, JobVersion, StatusDescription } = deployment;
    const isNews = StatusDescription !== (this.deployments.get(ID)?.StatusDescription ?? 'Deployment is running');
    if (isNews) this.log.push(`v${JobVersion}: ${StatusDescription}`);
    this.deployments.set(ID, deployment);
  }

  #store(allocation: Allocation) {
    const ModifyIndex = ++this.#index;
    this.allocations.set(allocation.ID, {
      ...allocation,
      CreateIndex: allocation.CreateIndex || ModifyIndex,
      ModifyIndex,
    });
  }

  #reconsiderAll() {
    for (const id of this.versions.keys()) this.#due.add(id);
    for (const { JobID } of this.unended()) this.#due.add(JobID);
  }
}

/** Such as `web[0] v1`. */
export const label = ({ Name, Job }: Allocation) => `${Name.replace('.app', '')} v${Job.Version}`;
