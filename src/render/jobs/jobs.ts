import { groupBy, sortedEntries } from '../../base/collections.ts';
import type { Nanos } from '../../base/time.ts';
import type { Job } from '../../jobspec/types.ts';
import { isLive } from '../../model/allocations/allocation.ts';
import type { JobDetails, JobReport, Launched } from '../../model/jobs/job-report.ts';
import type { GroupSummary, JobStub, JobSummary } from '../../model/jobs/job-summary.ts';
import { awaitsDispatch } from '../../model/jobs/launch.ts';
import { inOrderOfName, troublesOf } from '../../model/jobs/rollout.ts';
import { shortId } from '../../model/record.ts';
import { type Evaluation, hasFailures } from '../../model/scheduling/evaluation.ts';
import { formatAllocations } from '../allocations/allocations.ts';
import { findingsIn, formatJobConcerns } from '../allocations/health.ts';
import { formatHoldUps } from '../allocations/stuck.ts';
import { namespaceColumn } from '../namespaces.ts';
import { describeTrouble } from '../rollout/trouble.ts';
import { type Advisor, deploymentAdvice, placementAdvice } from '../scheduling/advice.ts';
import { formatJobEvaluations } from '../scheduling/evaluations.ts';
import { formatPlacementFailures } from '../scheduling/placement.ts';
import { type Column, fields, grid, paragraphs, printable, section, table } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import { formatTime } from '../text/units.ts';
import type { View } from '../text/view.ts';
import { formatChildOutcome } from './child-outcome.ts';
import { formatLatestDeployment } from './deployments.ts';

const MOST_TROUBLES_SHOWN = 5;

const statusOf = ({ Status, Stop }: Pick<Job, 'Status' | 'Stop'>): string =>
  `${formatStatus(Status)}${Stop ? ' (stopped)' : ''}`;

const typeOf = ({ Type, Periodic, ParameterizedJob }: JobStub): string =>
  [Type, Periodic && 'periodic', ParameterizedJob && 'parameterized'].filter(Boolean).join('/');

export function jobColumns({ withNamespace }: { readonly withNamespace: boolean }): Column<JobStub>[] {
  return [
    { title: 'ID', cell: ({ ID }) => printable(ID) },
    ...namespaceColumn(withNamespace),
    { title: 'Type', cell: typeOf },
    { title: 'Priority', cell: ({ Priority }) => Priority },
    { title: 'Status', cell: statusOf },
    { title: 'Submit Date', cell: ({ SubmitTime }) => formatTime(SubmitTime) },
  ];
}

export async function formatJobHeader(job: Job, now: Nanos): Promise<string> {
  // Only a periodic job needs the cron reader.
  const nextLaunch = job.Periodic ? (await import('./launches.ts')).formatNextLaunch(job, now) : undefined;
  return fields({
    ID: printable(job.ID),
    Name: printable(job.Name),
    'Submit Date': formatTime(job.SubmitTime),
    Type: job.Type,
    Priority: job.Priority,
    Datacenters: printable(job.Datacenters?.join(',') ?? ''),
    Namespace: job.Namespace,
    'Node Pool': job.NodePool,
    Status: statusOf(job),
    Periodic: Boolean(job.Periodic),
    Parameterized: awaitsDispatch(job),
    'Next Periodic Launch': nextLaunch,
  });
}

export interface JobView extends View {
  readonly withEvaluations: boolean;
}

export const formatJobStatus = async ({ job, report, launched }: JobDetails, view: JobView): Promise<string> =>
  paragraphs(
    await formatJobHeader(job, view.now),
    launched ? formatLaunches(job, report.Summary, launched) : formatJobReport(report, view),
  );

function formatJobReport(report: JobReport, view: JobView): string {
  return paragraphs(
    section('Summary', formatSummary(report.Summary)),
    view.withEvaluations && section('Evaluations', formatJobEvaluations(report.Evaluations, view)),
    formatUnplaced(report.Evaluations),
    formatTroubles(report),
    formatHoldUps(report.Allocations),
    formatJobConcerns(report.Allocations, view.now),
    report.LatestDeployment && section('Latest Deployment', formatLatestDeployment(report.LatestDeployment, view)),
    section('Allocations', formatAllocations(report.Allocations, view)),
  );
}

/** The next command, if the job waits for a person or for a place, or is not well. */
export function jobAdvice(jobId: string, report: JobReport, advisor: Advisor): string[] {
  const { Allocations, Evaluations, LatestDeployment } = report;
  const ailing = Allocations.find(({ Health }) => findingsIn(Health).length > 0);
  // Nomad keeps no history of health.
  const toSee = findingsIn(ailing?.Health)[0]?.Since === null ? 'its checks' : 'how its health changed';
  const ofDeployment = LatestDeployment && deploymentAdvice(LatestDeployment, advisor);
  return [
    ...(ofDeployment ? [ofDeployment] : []),
    ...(formatUnplaced(Evaluations) ? placementAdvice(undefined, [jobId], advisor) : []),
    ...(ailing ? [`See ${toSee} with: ${advisor.suggest('alloc status', shortId(ailing.ID))}`] : []),
  ];
}

const COUNTS: readonly (keyof GroupSummary)[] = [
  'Queued',
  'Starting',
  'Running',
  'Failed',
  'Complete',
  'Lost',
  'Unknown',
];

const formatSummary = ({ Summary }: JobSummary): string =>
  grid([
    ['Task Group', ...COUNTS],
    ...sortedEntries(Summary).map(([name, counts]) => [printable(name), ...COUNTS.map((count) => counts[count])]),
  ]);

function formatUnplaced(newestFirst: readonly Evaluation[]): string {
  const isWaiting = newestFirst.some(({ Status }) => Status === 'blocked');
  const failures = (isWaiting ? newestFirst.find(hasFailures) : newestFirst[0])?.FailedTGAllocs;
  return failures ? section('Placement Failure', formatPlacementFailures(failures)) : '';
}

/** Why allocations that should be running are not. */
function formatTroubles({ Allocations }: JobReport): string {
  const ailing = Allocations.filter((each) =>
    isLive(each) ? each.ClientStatus === 'pending' : each.DesiredStatus === 'run' && !each.NextAllocation,
  );
  const lines = inOrderOfName(ailing)
    .flatMap(troublesOf)
    .slice(0, MOST_TROUBLES_SHOWN)
    .map((trouble) => `${shortId(trouble.allocation.ID)}  ${describeTrouble(trouble)}`);
  return lines.length > 0 ? section('Task Failures', lines.join('\n')) : '';
}

/** The body of the status of a periodic or parameterized job. */
function formatLaunches(job: Job, { Children }: JobSummary, { children, allocations }: Launched): string {
  const byJob = groupBy(allocations, ({ JobID }) => JobID);
  const counts = grid([
    ['Pending', 'Running', 'Dead'],
    [Children?.Pending ?? 0, Children?.Running ?? 0, Children?.Dead ?? 0],
  ]);
  const list = table(children, [
    { title: 'ID', cell: ({ ID }) => printable(ID) },
    { title: 'Status', cell: statusOf },
    { title: 'Outcome', cell: (child) => formatChildOutcome(child, byJob.get(child.ID) ?? []) },
  ]);
  const parameters = job.ParameterizedJob;
  if (!parameters) {
    return paragraphs(
      section('Children Job Summary', counts),
      children.length > 0 ? section('Previously Launched Jobs', list) : 'It has launched no job yet.',
    );
  }
  const inputs = fields({
    Payload: parameters.Payload,
    'Required Metadata': printable(parameters.MetaRequired?.join(', ') ?? ''),
    'Optional Metadata': printable(parameters.MetaOptional?.join(', ') ?? ''),
  });
  return paragraphs(
    section('Parameterized Job', inputs),
    section('Parameterized Job Summary', counts),
    children.length > 0 ? section('Dispatched Jobs', list) : 'It has not been dispatched yet.',
  );
}
