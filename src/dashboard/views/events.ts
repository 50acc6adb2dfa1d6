import chalk from 'chalk';
import { pastEvents } from '../../client/events.ts';
import { formatStatus } from '../../render/text/status.ts';
import { formatTime } from '../../render/text/units.ts';
import { dotted } from '../cells.ts';
import { NEWS_KEPT, type News } from '../model/news.ts';
import type { Page } from '../pages/page.ts';
import type { TableColumn } from '../pages/table-layout.ts';
import { TablePage } from '../pages/table-page.ts';
import type { Session } from '../session.ts';
import { nameColumn, namespaceColumn, textColumn } from './columns.ts';
import {
  type Description,
  describeBinding,
  ofAllocation,
  ofDeployment,
  ofEvaluation,
  ofJob,
  ofNode,
  ofService,
} from './describe.ts';
import { Loader } from './loader.ts';

const eventColumns = (spansNamespaces: boolean): TableColumn<News>[] => [
  { title: 'TIME', cell: ({ time }) => (time ? formatTime(time).slice(11, 19) : chalk.dim('earlier')) },
  textColumn('TOPIC', ({ Topic }) => Topic),
  textColumn('TYPE', ({ Type }) => Type, { least: 32, optional: 2 }),
  ...namespaceColumn<News>(spansNamespaces, ({ Namespace }) => Namespace),
  nameColumn('NAME', ({ name }) => name),
  { title: 'STATUS', cell: ({ status }) => formatStatus(status) },
  textColumn('DETAIL', ({ detail }) => detail, { least: 16, optional: 1 }),
];

/** Of the record as it is now. */
function descriptionOf({ Topic, Key: ID, Namespace, name }: News): Description {
  if (Topic === 'Node') return ofNode(ID);
  if (Topic === 'Job') return ofJob({ ID, Namespace });
  if (Topic === 'Deployment') return ofDeployment({ ID, Namespace });
  if (Topic === 'Evaluation') return ofEvaluation({ ID, Namespace });
  return Topic === 'Service' ? ofService({ ServiceName: name, Namespace }, ID) : ofAllocation({ ID, Namespace });
}

const OF_JOBS = ['Allocation', 'Job', 'Deployment', 'Evaluation', 'Service'];

export function eventsPage(session: Session): Page {
  const { api, model } = session;
  const topics = model.snapshot().nodes ? [...OF_JOBS, 'Node'] : OF_JOBS;
  const loader = new Loader(session, (signal) => model.loadNews(pastEvents(api, { topics, count: NEWS_KEPT }, signal)));
  return new TablePage<News>(session, {
    title: 'events',
    rows: () => session.model.snapshot().news,
    // At the top, the cursor stays with whatever is latest.
    idOf: (news) => (news === session.model.snapshot().news[0] ? 'latest' : String(news.serial)),
    columns: eventColumns(session.api.spansNamespaces),
    empty: () => loader.emptyLines(['The cluster remembers no event.']),
    detail: ({ name, Type, Index, detail }) => [dotted(chalk.bold(name), Type, `index ${Index}`), detail],
    rowBindings: (news) => [{ ...describeBinding(session, news.name, descriptionOf(news)), keys: ['d', 'enter'] }],
    failure: loader.failure,
    close: loader.close,
  });
}
