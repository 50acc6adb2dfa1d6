import { sortedEntries } from '../../base/collections.ts';
import type { Deployment, DeploymentGroup } from '../../model/jobs/deployment.ts';
import { DEFAULT_NAMESPACE } from '../../model/record.ts';
import { namespaceColumn } from '../namespaces.ts';
import { type Cell, type Column, fields, paragraphs, printable, section, table } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import { formatTimestamp } from '../text/units.ts';
import type { IdView } from '../text/view.ts';
import { formatId } from '../text/view.ts';

const jobColumns: readonly Column<Deployment>[] = [
  { title: 'Job ID', cell: ({ JobID }) => printable(JobID) },
  { title: 'Job Version', cell: ({ JobVersion }) => JobVersion },
];

const columnsWith = (ofJob: readonly Column<Deployment>[], view: IdView): Column<Deployment>[] => [
  { title: 'ID', cell: ({ ID }) => formatId(ID, view) },
  ...ofJob,
  { title: 'Status', cell: ({ Status }) => formatStatus(Status) },
  { title: 'Description', cell: ({ StatusDescription }) => printable(StatusDescription) },
];

export const formatDeployments = (
  deployments: readonly Deployment[],
  view: IdView & { readonly withNamespace?: boolean },
): string =>
  deployments.length > 0
    ? table(deployments, columnsWith([...jobColumns, ...namespaceColumn(view.withNamespace)], view))
    : 'No deployments found';

export const formatDeployment = (deployment: Deployment, view: IdView): string =>
  describe(
    deployment,
    columnsWith([...jobColumns, ...namespaceColumn(deployment.Namespace !== DEFAULT_NAMESPACE)], view),
  );

/** For the status of its job, which needs no naming. */
export const formatLatestDeployment = (deployment: Deployment, view: IdView): string =>
  describe(deployment, columnsWith([], view));

function describe(deployment: Deployment, columns: readonly Column<Deployment>[]): string {
  const values = columns.map(({ title, cell }): [string, Cell] => [title, cell(deployment)]);
  return paragraphs(fields(Object.fromEntries(values)), formatGroups(deployment));
}

function formatGroups({ TaskGroups }: Deployment): string | false {
  const groups = sortedEntries(TaskGroups).map(([name, group]) => ({ name, ...group }));
  type Row = DeploymentGroup & { readonly name: string };
  const ifAny = (applies: (group: Row) => unknown, column: Column<Row>): Column<Row>[] =>
    groups.some(applies) ? [column] : [];
  const hasCanaries = ({ DesiredCanaries }: Row): boolean => DesiredCanaries > 0;
  const deadline = ({ RequireProgressBy }: Row): string => formatTimestamp(RequireProgressBy);
  const progress = table(groups, [
    { title: 'Task Group', cell: ({ name }) => printable(name) },
    ...ifAny(({ AutoRevert }) => AutoRevert, { title: 'Auto Revert', cell: ({ AutoRevert }) => AutoRevert }),
    ...ifAny(hasCanaries, { title: 'Promoted', cell: (group) => (hasCanaries(group) ? group.Promoted : 'N/A') }),
    { title: 'Desired', cell: ({ DesiredTotal }) => DesiredTotal },
    ...ifAny(hasCanaries, { title: 'Canaries', cell: ({ DesiredCanaries }) => DesiredCanaries }),
    { title: 'Placed', cell: ({ PlacedAllocs }) => PlacedAllocs },
    { title: 'Healthy', cell: ({ HealthyAllocs }) => HealthyAllocs },
    { title: 'Unhealthy', cell: ({ UnhealthyAllocs }) => UnhealthyAllocs },
    ...ifAny(({ ProgressDeadline }) => ProgressDeadline, { title: 'Progress Deadline', cell: deadline }),
  ]);
  return groups.length > 0 && section('Deployed', progress);
}
