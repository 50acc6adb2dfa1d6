import chalk from 'chalk';
import { jobKey, keyOfJob } from '../../model/record.ts';
import { printable } from '../../render/text/layout.ts';
import { jobActions } from '../actions/job.ts';
import { dotted } from '../cells.ts';
import { logBindings } from '../logs/log-page.ts';
import { memoized } from '../memoized.ts';
import type { WatchedJob } from '../model/model.ts';
import type { Binding, Page } from '../pages/page.ts';
import type { TableColumn } from '../pages/table-layout.ts';
import { TablePage } from '../pages/table-page.ts';
import type { Session } from '../session.ts';
import { allocationsPage } from './allocations.ts';
import { causeBinding } from './cause.ts';
import { ageColumn, nameColumn, namespaceColumn, statusColumn, textColumn } from './columns.ts';
import { describeBinding, ofJob, ofVersions, openDescription } from './describe.ts';
import { type JobRow, jobRows, launches } from './job-rows.ts';

const typeOf = ({ Type, Periodic, ParameterizedJob }: WatchedJob): string =>
  Periodic ? 'periodic' : ParameterizedJob ? 'parameterized' : Type;

const jobColumns = (spansNamespaces: boolean): TableColumn<JobRow>[] => [
  nameColumn('NAME', ({ job }) => job.ID),
  ...namespaceColumn<JobRow>(spansNamespaces, ({ job }) => job.Namespace),
  textColumn('TYPE', ({ job }) => typeOf(job), { least: 8 }),
  statusColumn(({ condition }) => condition),
  { title: 'RUNNING', cell: ({ running, wanted }) => (wanted > 0 ? `${running}/${wanted}` : '-'), isFigure: true },
  ageColumn(({ job }) => job.SubmitTime),
  textColumn('NOTE', ({ note }) => note, { least: 24, optional: 1 }),
];

/** What can be done with the selected job. */
const jobBindings = (session: Session, job: WatchedJob): Binding[] => [
  { keys: ['enter'], label: launches(job) ? 'launches' : 'allocations', run: () => session.open(below(session, job)) },
  ...logBindings(session, { job }),
  causeBinding(session, keyOfJob(job)),
  describeBinding(session, job.ID, ofJob(job)),
  { keys: ['h'], label: 'history', run: () => openDescription(session, `history ${job.ID}`, ofVersions(job)) },
  ...jobActions(session, job),
];

/** Every job, or those that `parent` has launched. */
export function jobsPage(session: Session, parent?: WatchedJob): Page {
  const rowsOf = memoized((...lists: Parameters<typeof jobRows>) =>
    jobRows(...lists).filter(
      ({ job }) => !parent || (job.ParentID === parent.ID && job.Namespace === parent.Namespace),
    ),
  );
  return new TablePage<JobRow>(session, {
    title: parent?.ID ?? 'jobs',
    rows() {
      const { jobs, rows, deployments, unplaced } = session.model.snapshot();
      return rowsOf(jobs, rows, deployments, unplaced);
    },
    idOf: ({ job }) => jobKey(keyOfJob(job)),
    recordOf: ({ job }) => job,
    columns: jobColumns(session.api.spansNamespaces),
    empty: () => (parent ? noLaunches(session, parent) : noJobs(session)),
    detail: ({ job, note }) => [
      dotted(chalk.bold(printable(job.ID)), `priority ${job.Priority}`, printable(`node pool ${job.NodePool}`)),
      printable(note),
    ],
    isFailing: ({ condition }) => condition.tone === 'bad',
    hasActions: true,
    rowBindings: ({ job }) => jobBindings(session, job),
  });
}

const below = (session: Session, job: WatchedJob): Page =>
  launches(job)
    ? jobsPage(session, job)
    : allocationsPage(session, {
        title: job.ID,
        only: ({ JobID, Namespace }) => JobID === job.ID && Namespace === job.Namespace,
      });

const noJobs = ({ suggest }: Session): string[] => [
  'There is no job here yet. Write a job file and run it:',
  '',
  chalk.cyan('  nomadish job init'),
  chalk.cyan(`  ${suggest('job run', 'example.nomad.hcl')}`),
];

const noLaunches = ({ subject }: Session, job: WatchedJob): string[] => [
  'It has launched no job yet. Launch one with:',
  '',
  chalk.cyan(printable(`  ${subject.suggestFor(job)(job.Periodic ? 'job periodic force' : 'job dispatch', job.ID)}`)),
];
