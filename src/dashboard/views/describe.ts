import { UserError } from '../../base/errors.ts';
import { SECOND } from '../../base/time.ts';
import { allocationDetails, nodeDetails, readAllocation } from '../../client/allocations/details.ts';
import { instancesWithHealth } from '../../client/allocations/present-health.ts';
import { route } from '../../client/api/api.ts';
import { placedBy, readEvaluation } from '../../client/jobs/evaluations.ts';
import { jobDetails } from '../../client/jobs/job-details.ts';
import { readHistory } from '../../client/jobs/job-history.ts';
import { type JobName, readJob } from '../../client/jobs/job-report.ts';
import { readNode } from '../../client/nodes/nodes.ts';
import type { Namespace } from '../../model/access/namespace.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import { shortId } from '../../model/record.ts';
import type { ServiceRegistration } from '../../model/services/service.ts';
import { formatAllocationStatus } from '../../render/allocations/allocation-status.ts';
import { formatTask, tasksOf } from '../../render/allocations/task-status.ts';
import { formatDeployment } from '../../render/jobs/deployments.ts';
import { formatHistory } from '../../render/jobs/job-history.ts';
import { formatJobStatus } from '../../render/jobs/jobs.ts';
import { formatNamespace } from '../../render/namespaces.ts';
import { formatNodeStatus } from '../../render/nodes/node-status.ts';
import { deploymentAdvice } from '../../render/scheduling/advice.ts';
import { formatEvaluation } from '../../render/scheduling/evaluations.ts';
import { formatInstances } from '../../render/services.ts';
import { paragraphs, printable } from '../../render/text/layout.ts';
import type { Binding } from '../pages/page.ts';
import { TextPage } from '../pages/text-page.ts';
import type { Session } from '../session.ts';

// Each description is what the command that shows such a record prints.

/** Reads a record afresh, and gives it in words. */
export type Description = (session: Session) => Promise<string>;

interface Identified {
  readonly ID: string;
  readonly Namespace: string;
}

const DESCRIBE_EVERY = 2 * SECOND;

/** Opens a text about `name` that keeps itself up to date. */
export const openDescription = (session: Session, title: string, description: Description): void =>
  session.open(new TextPage(session, { title, load: () => description(session), refreshEvery: DESCRIBE_EVERY }));

export const describeBinding = (session: Session, name: string, description: Description): Binding => ({
  keys: ['d'],
  label: 'describe',
  run: () => openDescription(session, `describe ${name}`, description),
});

export const ofJob =
  (name: JobName): Description =>
  async ({ api, clock }) =>
    formatJobStatus(await jobDetails(api, await readJob(api, name)), { now: clock.now(), withEvaluations: false });

export const ofVersions =
  (name: JobName): Description =>
  async ({ api }) =>
    formatHistory(await readHistory(api, name, { withDiffs: true }), { verbose: false, full: false });

export const ofAllocation =
  (key: Identified): Description =>
  async ({ api, clock, subject }) => {
    const details = await allocationDetails(api, await readAllocation(api, key));
    const logsCommand = (task: string): string =>
      subject.suggestFor(key)('alloc logs', ['-stderr'], shortId(key.ID), task);
    return formatAllocationStatus(details, { now: clock.now(), logsCommand });
  };

export const ofTask =
  (key: Identified, name: string): Description =>
  async ({ api }) => {
    const { allocation, usage } = await allocationDetails(api, await readAllocation(api, key));
    const task = tasksOf(allocation).find(({ Name }) => Name === name);
    if (!task) throw new UserError(printable(`${allocation.Name} has no task "${name}".`), { code: 'not-found' });
    return formatTask(allocation, task, { usage: usage?.value?.Tasks?.[name]?.ResourceUsage, stats: true });
  };

export const ofNode =
  (id: string): Description =>
  async ({ api, clock }) =>
    formatNodeStatus(await nodeDetails(api, await readNode(api, id), { live: true }), { now: clock.now() });

export const ofDeployment =
  ({ ID, Namespace }: Identified): Description =>
  async ({ api, subject }) => {
    const deployment = await api.within(Namespace).get<Deployment>(route`/v1/deployment/${ID}`);
    const advice = deploymentAdvice(deployment, { suggest: subject.suggestFor(deployment) });
    return paragraphs(formatDeployment(deployment, {}), advice);
  };

export const ofEvaluation =
  (key: Identified): Description =>
  async ({ api, clock }) => {
    const [evaluation, placed] = await Promise.all([readEvaluation(api, key), placedBy(api, key)]);
    return formatEvaluation(evaluation, placed, { now: clock.now() });
  };

/** Of all its instances, or of one. */
export const ofService =
  ({ ServiceName, Namespace }: Pick<ServiceRegistration, 'ServiceName' | 'Namespace'>, id?: string): Description =>
  async ({ api }) => {
    const all = await api.within(Namespace).get<ServiceRegistration[] | null>(route`/v1/service/${ServiceName}`);
    const instances = (all ?? []).filter(({ ID }) => ID === (id ?? ID));
    return formatInstances(await instancesWithHealth(api, instances), { verbose: true });
  };

export const ofNamespace =
  (name: string): Description =>
  async ({ api }) =>
    formatNamespace(await api.get<Namespace>(route`/v1/namespace/${name}`));
