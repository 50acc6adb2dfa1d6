import chalk from 'chalk';
import { sortedEntries } from '../../base/collections.ts';
import { type Deployment, type DeploymentGroup, isPartOf } from '../../model/jobs/deployment.ts';
import { shortId } from '../../model/record.ts';
import { printable } from '../../render/text/layout.ts';
import { deploymentActions } from '../actions/deployment.ts';
import { dotted } from '../cells.ts';
import { logBindings } from '../logs/log-page.ts';
import { memoized } from '../memoized.ts';
import type { Binding, Page, Room } from '../pages/page.ts';
import type { TableColumn } from '../pages/table-layout.ts';
import { TablePage } from '../pages/table-page.ts';
import type { Session } from '../session.ts';
import { allocationsPage } from './allocations.ts';
import { causeBinding } from './cause.ts';
import { ageColumn, nameColumn, namespaceColumn, statusColumn, textColumn } from './columns.ts';
import { activeFirst, deploymentCondition, progressBar, progressOf } from './deployment-rows.ts';
import { describeBinding, ofDeployment } from './describe.ts';

const deploymentColumns = (spansNamespaces: boolean, { columns }: Room): TableColumn<Deployment>[] => [
  nameColumn('JOB', ({ JobID }) => JobID),
  ...namespaceColumn<Deployment>(spansNamespaces, ({ Namespace }) => Namespace),
  { title: 'ID', cell: ({ ID }) => shortId(ID), optional: 1 },
  { title: 'VERSION', cell: ({ JobVersion }) => JobVersion, isFigure: true },
  statusColumn(deploymentCondition),
  { title: 'HEALTHY', cell: (deployment) => progressBar(progressOf(deployment), columns < 120 ? 12 : 24) },
  ageColumn(({ CreateTime }) => CreateTime),
  textColumn('DESCRIPTION', ({ StatusDescription }) => StatusDescription, { least: 30, optional: 2 }),
];

const nameOf = ({ JobID, JobVersion }: Deployment): string => `${JobID} v${JobVersion}`;

/** What can be done with the selected deployment. */
const deploymentBindings = (session: Session, deployment: Deployment): Binding[] => [
  { keys: ['enter'], label: 'allocations', run: () => session.open(allocationsOf(session, deployment)) },
  ...logBindings(session, { deployment }),
  causeBinding(session, deployment),
  describeBinding(session, nameOf(deployment), ofDeployment(deployment)),
  ...deploymentActions(session, deployment),
];

export function deploymentsPage(session: Session): Page {
  const rowsOf = memoized(activeFirst);
  return new TablePage<Deployment>(session, {
    title: 'deployments',
    rows: () => rowsOf(session.model.snapshot().deployments),
    idOf: ({ ID }) => ID,
    columns: (room) => deploymentColumns(session.api.spansNamespaces, room),
    empty: () => ['There is no deployment. One begins whenever a service job is run or changed.'],
    detail: ({ StatusDescription, TaskGroups }) => [
      printable(StatusDescription),
      dotted(...sortedEntries(TaskGroups).map(describeGroup)),
    ],
    hasActions: true,
    rowBindings: (deployment) => deploymentBindings(session, deployment),
  });
}

function allocationsOf(session: Session, deployment: Deployment): Page {
  const current = memoized((all: readonly Deployment[]) => all.find(({ ID }) => ID === deployment.ID) ?? deployment);
  return allocationsPage(session, {
    title: nameOf(deployment),
    only: (allocation) => isPartOf(current(session.model.snapshot().deployments), allocation),
  });
}

function describeGroup([name, group]: readonly [string, DeploymentGroup]): string {
  const { DesiredTotal, DesiredCanaries, PlacedAllocs, HealthyAllocs, UnhealthyAllocs, Promoted } = group;
  const counts = [
    `${DesiredTotal} desired`,
    DesiredCanaries > 0 && !Promoted && `${DesiredCanaries} as canary`,
    `${PlacedAllocs} placed`,
    `${HealthyAllocs} healthy`,
    UnhealthyAllocs > 0 && chalk.red(`${UnhealthyAllocs} unhealthy`),
  ];
  return `${chalk.bold(printable(name))}: ${counts.filter(Boolean).join(', ')}`;
}
