import { mapValues } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import type { Nanos } from '../base/time.ts';
import { didYouMean } from '../base/words.ts';
import type { Job } from '../jobspec/types.ts';
import type { Deployment } from '../model/jobs/deployment.ts';
import { shortId } from '../model/record.ts';
import {
  type DeploymentProgress,
  type DeploymentView,
  type Front,
  failure,
  hasHealthyCanaries,
  healthyCanaries,
  promote,
  recount,
  withProgressAt,
} from './deployment-progress.ts';
import { withVerdict } from './health.ts';
import { awaitsPromotion, describeRunning } from './reconcile/rollout.ts';

/** An active deployment of the job's current version. */
export type SteerableView = DeploymentView & { readonly job: Job };

export type Steering = Omit<DeploymentProgress, 'wakeAt'>;

export interface Verdicts {
  readonly healthy: readonly string[];
  readonly unhealthy: readonly string[];
}

/** Lets the rest of the named groups follow their canaries. With no names, that is every group which waits. */
export function promoted(view: SteerableView, groups: readonly string[], now: Nanos): Steering {
  const { deployment } = view;
  const waiting = groupsToPromote(deployment, groups);
  const fronts = frontsOf(view);
  assertPromotable(Object.entries(fronts).filter(([name]) => waiting.includes(name)));
  const next = mapValues(fronts, (front, name) => (waiting.includes(name) ? promote(front, now) : front));
  const TaskGroups = mapValues(next, ({ state }) => state);
  const unchanged = new Set(view.allocations);
  return {
    ...withChanges(deployment, { TaskGroups, ...(deployment.Status === 'running' && running(TaskGroups)) }),
    allocations: Object.values(next).flatMap(({ allocations }) => allocations.filter((each) => !unchanged.has(each))),
  };
}

/** The groups that a promotion would affect. Refuses one that would affect none, or names an unknown group. */
export function groupsToPromote({ TaskGroups, JobID }: Deployment, groups: readonly string[]): string[] {
  const names = Object.keys(TaskGroups);
  const unknown = groups.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new UserError(`The deployment of job "${JobID}" has no group "${unknown}".${didYouMean(unknown, names)}`, {
      code: 'invalid',
    });
  }
  const waiting = Object.entries(TaskGroups).flatMap(([name, state]) =>
    awaitsPromotion(state) && (groups.length === 0 || groups.includes(name)) ? name : [],
  );
  if (waiting.length > 0) return waiting;
  const where = groups.length > 0 ? ` in ${groups.map((name) => `"${name}"`).join(' or ')}` : '';
  throw new UserError(`Job "${JobID}" has no canaries to promote${where}.`, { code: 'conflict' });
}

function assertPromotable(fronts: readonly (readonly [string, Front])[]): void {
  const unready = fronts.filter(([, front]) => !hasHealthyCanaries(front));
  if (unready.length === 0) return;
  const lines = unready.map(
    ([name, front]) =>
      `* Task group "${name}" has ${healthyCanaries(front)}/${front.state.DesiredCanaries} healthy allocations`,
  );
  throw new UserError('Too few canaries are healthy, so nothing was promoted.', {
    code: 'conflict',
    why: lines.join('\n'),
  });
}

export const paused = ({ deployment }: SteerableView): Steering => ({
  ...withChanges(deployment, { Status: 'paused', StatusDescription: 'Deployment is paused' }),
  needsEvaluation: false,
});

/** The pause was no lack of progress, so each deadline that was running starts afresh. */
export function resumed({ deployment }: SteerableView, now: Nanos): Steering {
  if (deployment.Status !== 'paused') return withChanges(deployment, {});
  const TaskGroups = mapValues(deployment.TaskGroups, (state) =>
    state.RequireProgressBy ? withProgressAt(state, now) : state,
  );
  return withChanges(deployment, { TaskGroups, ...running(TaskGroups) });
}

export const failed = (view: SteerableView): Steering =>
  failedBy('Deployment marked as failed', Object.values(frontsOf(view)), view);

/** A person's word on health. Theirs is final, so one unhealthy allocation fails the deployment at once. */
export function judged(view: SteerableView, verdicts: Verdicts, now: Nanos): Steering {
  assertJudgeable(view, verdicts);
  const { healthy, unhealthy } = verdicts;
  const allocations = view.allocations
    .filter(({ ID }) => healthy.includes(ID) || unhealthy.includes(ID))
    .map((each) => withVerdict(each, healthy.includes(each.ID), now));
  if (unhealthy.length === 0) return { ...withChanges(view.deployment, {}), allocations };
  const culprits = Object.values(frontsOf(view)).filter((front) =>
    front.allocations.some(({ ID }) => unhealthy.includes(ID)),
  );
  const verdictOn = new Map(allocations.map((each) => [each.ID, each]));
  const after = { ...view, allocations: view.allocations.map((each) => verdictOn.get(each.ID) ?? each) };
  const TaskGroups = mapValues(frontsOf(after), (front) =>
    recount(front.state, front.allocations, view.deployment.CreateTime),
  );
  const counted = { ...after, deployment: { ...view.deployment, TaskGroups } };
  return { ...failedBy('Failed due to unhealthy allocations', culprits, counted), allocations };
}

function assertJudgeable({ deployment, allocations }: SteerableView, { healthy, unhealthy }: Verdicts): void {
  const invalid = (message: string): UserError => new UserError(message, { code: 'invalid' });
  const named = [...healthy, ...unhealthy];
  if (named.length === 0) throw invalid('must specify at least one healthy/unhealthy allocation ID');
  const stranger = named.find((id) => !allocations.some(({ ID }) => ID === id));
  if (stranger !== undefined) throw invalid(`alloc "${stranger}" is not part of deployment ${shortId(deployment.ID)}`);
  const both = healthy.find((id) => unhealthy.includes(id));
  if (both !== undefined) throw invalid(`alloc "${both}" cannot be both healthy and unhealthy`);
}

function failedBy(cause: string, culprits: readonly Front[], { deployment, job, stableJob }: SteerableView): Steering {
  const { revertTo, ...outcome } = failure(cause, culprits, job, stableJob);
  return { ...withChanges(deployment, outcome), revertTo };
}

const frontsOf = ({ deployment, allocations }: DeploymentView): Record<string, Front> =>
  mapValues(deployment.TaskGroups, (state, name) => ({
    state,
    allocations: allocations.filter(({ TaskGroup }) => TaskGroup === name),
  }));

const running = (groups: Deployment['TaskGroups']): Partial<Deployment> => ({
  Status: 'running',
  StatusDescription: describeRunning(Object.values(groups)),
});

const withChanges = (deployment: Deployment, changes: Partial<Deployment>): Steering => ({
  deployment: { ...deployment, ...changes },
  allocations: [],
  needsEvaluation: true,
  revertTo: undefined,
});
