import chalk from 'chalk';
import type { Namespace } from '../../model/access/namespace.ts';
import { ALL_NAMESPACES, DEFAULT_NAMESPACE } from '../../model/record.ts';
import type { Page } from '../pages/page.ts';
import { TablePage } from '../pages/table-page.ts';
import type { Session } from '../session.ts';
import { nameColumn, textColumn } from './columns.ts';
import { describeBinding, ofNamespace } from './describe.ts';
import { Loader } from './loader.ts';

type NamespaceRow = Pick<Namespace, 'Name' | 'Description'>;

const ALL: NamespaceRow = { Name: ALL_NAMESPACES, Description: 'All namespaces together' };

/** No event tells of namespaces. */
const LIST_EVERY_MS = 5000;

export function namespacesPage(session: Session): Page {
  let rows: readonly NamespaceRow[] = [];
  const read = async (signal: AbortSignal): Promise<void> => {
    rows = [ALL, ...((await session.api.get<Namespace[] | null>('/v1/namespaces', {}, signal)) ?? [])];
  };
  const loader = new Loader(session, read, LIST_EVERY_MS);
  const current = session.api.scope.namespace || DEFAULT_NAMESPACE;
  return new TablePage<NamespaceRow>(session, {
    title: 'namespaces',
    rows: () => rows,
    idOf: ({ Name }) => Name,
    columns: [
      nameColumn('NAME', ({ Name }) => Name),
      { title: 'SHOWN', cell: ({ Name }) => (Name === current ? chalk.green('yes') : '-') },
      textColumn('DESCRIPTION', ({ Description }) => Description),
    ],
    empty: () => loader.emptyLines([]),
    status: loader.status,
    rowBindings: (row) => [
      { keys: ['enter'], label: 'switch', run: () => session.switchNamespace(row.Name) },
      ...(row === ALL ? [] : [describeBinding(session, row.Name, ofNamespace(row.Name))]),
    ],
    failure: loader.failure,
    close: loader.close,
  });
}
