import chalk from 'chalk';
import { naturalOrder } from '../../base/words.ts';
import { listInstances } from '../../client/services.ts';
import { shortId } from '../../model/record.ts';
import type { SeenRegistration } from '../../model/services/service.ts';
import { formatAddress } from '../../render/text/address.ts';
import { printable } from '../../render/text/layout.ts';
import { logBindings } from '../logs/log-page.ts';
import { memoized } from '../memoized.ts';
import { CheckWatch } from '../model/check-watch.ts';
import type { ClusterModel } from '../model/model.ts';
import type { Page } from '../pages/page.ts';
import type { TableColumn } from '../pages/table-layout.ts';
import { TablePage } from '../pages/table-page.ts';
import type { Session } from '../session.ts';
import { eventCell } from './allocation-columns.ts';
import { causeBinding } from './cause.ts';
import { nameColumn, namespaceColumn, statusColumn, textColumn } from './columns.ts';
import { describeBinding, ofService } from './describe.ts';
import { Loader } from './loader.ts';
import { healthCondition, type ServiceRow, serviceKey, serviceRows } from './service-rows.ts';
import { tasksBinding } from './tasks.ts';

const addressOf = ({ Address, Port }: SeenRegistration): string => formatAddress(Address, Port);
const jobsOf = ({ instances }: ServiceRow): string => [...new Set(instances.map(({ JobID }) => JobID))].join(', ');
const tagsLine = (tags: readonly string[] | null): string =>
  tags?.length ? `${chalk.bold('Tags')}  ${printable(tags.join(', '))}` : '';

function addressesOf({ instances }: ServiceRow, most: number): string {
  const more = instances.length - most;
  return instances.slice(0, most).map(addressOf).join(', ') + (more > 0 ? ` +${more}` : '');
}

const serviceColumns = (spansNamespaces: boolean): TableColumn<ServiceRow>[] => [
  nameColumn('NAME', ({ ServiceName }) => ServiceName),
  ...namespaceColumn<ServiceRow>(spansNamespaces, ({ Namespace }) => Namespace),
  textColumn('JOB', jobsOf, { optional: 1 }),
  statusColumn(({ condition }) => condition, 'HEALTH'),
  {
    title: 'INSTANCES',
    cell: ({ instances: { length }, up }) => (up === undefined ? length : `${up}/${length}`),
    isFigure: true,
  },
  textColumn('ADDRESS', (row) => addressesOf(row, 1), { least: 24 }),
  textColumn('TAGS', ({ Tags }) => Tags.join(', '), { optional: 2 }),
];

export function servicesPage(session: Session): Page {
  const { model } = session;
  const loader = new Loader(session, (signal) => model.loadServices(listInstances(session.api, signal)));
  const rowsOf = memoized(serviceRows);
  const checks = new CheckWatch(session);
  return new TablePage<ServiceRow>(session, {
    title: 'services',
    rows: () => rowsOf(model.snapshot().services),
    idOf: serviceKey,
    onShow: (inView) => checks.want(inView.flatMap(({ instances }) => instances.map(({ AllocID }) => AllocID))),
    columns: serviceColumns(session.api.spansNamespaces),
    empty: () =>
      loader.emptyLines([
        'No service is registered. A group or a task registers one with:',
        '',
        ...['service {', '  name     = "web"', '  port     = "http"', '  provider = "nomad"', '}'].map((line) =>
          chalk.cyan(`  ${line}`),
        ),
      ]),
    detail: (row) => [printable(addressesOf(row, 8)), tagsLine(row.Tags)],
    status: loader.status,
    rowBindings: (row) => [
      { keys: ['enter'], label: 'instances', run: () => session.open(instancesPage(session, row)) },
      describeBinding(session, row.ServiceName, ofService(row)),
    ],
    failure: loader.failure,
    close: loader.close,
  });
}

const allocationOf = (model: ClusterModel, { AllocID, JobID }: SeenRegistration): string =>
  model.allocation(AllocID)?.allocation.Name ?? JobID;

const instanceColumns = (model: ClusterModel): TableColumn<SeenRegistration>[] => [
  nameColumn('ALLOCATION', (instance) => allocationOf(model, instance)),
  { title: 'ID', cell: ({ AllocID }) => shortId(AllocID), optional: 1 },
  textColumn('NODE', ({ AllocID, NodeID }) => model.allocation(AllocID)?.allocation.NodeName ?? shortId(NodeID)),
  statusColumn(({ Health }) => healthCondition(Health), 'HEALTH'),
  textColumn('ADDRESS', addressOf, { least: 24 }),
  textColumn('TAGS', ({ Tags }) => Tags?.join(', '), { optional: 2 }),
];

function instancesPage(session: Session, service: ServiceRow): Page {
  const { model } = session;
  const rowsOf = memoized((all: readonly SeenRegistration[]) =>
    all
      .filter((each) => serviceKey(each) === serviceKey(service))
      .sort((a, b) => naturalOrder(allocationOf(model, a), allocationOf(model, b))),
  );
  const checks = new CheckWatch(session);
  return new TablePage<SeenRegistration>(session, {
    title: service.ServiceName,
    rows: () => rowsOf(model.snapshot().services),
    idOf: ({ ID }) => ID,
    columns: instanceColumns(model),
    onShow: (inView) => checks.want(inView.map(({ AllocID }) => AllocID)),
    empty: () => ['This service has no instance any more.'],
    detail({ AllocID, Tags }) {
      const row = model.allocation(AllocID);
      return [row ? eventCell(row) : '', tagsLine(Tags)];
    },
    rowBindings(instance) {
      const row = model.allocation(instance.AllocID);
      return [
        ...(row ? [tasksBinding(session, row.allocation), ...logBindings(session, row)] : []),
        causeBinding(session, instance),
        describeBinding(session, addressOf(instance), ofService(instance, instance.ID)),
      ];
    },
  });
}
