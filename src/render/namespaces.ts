import type { Namespace } from '../model/access/namespace.ts';
import { formatMeta } from './nodes/node-meta.ts';
import { type Column, fields, paragraphs, printable, section, table } from './text/layout.ts';

const COLUMNS: readonly Column<Namespace>[] = [
  { title: 'Name', cell: ({ Name }) => printable(Name) },
  { title: 'Description', cell: ({ Description }) => printable(Description) },
];

export const formatNamespaces = (namespaces: readonly Namespace[]): string =>
  namespaces.length > 0 ? table(namespaces, COLUMNS) : 'No namespaces found';

const listed = (names: readonly string[] | null | undefined): string => printable(names?.join(',') ?? '');

export const formatNamespace = ({ Name, Description, Quota, Capabilities, Meta }: Namespace): string =>
  paragraphs(
    fields({
      Name: printable(Name),
      Description: printable(Description),
      Quota: printable(Quota) || undefined,
      'Enabled Drivers': listed(Capabilities?.EnabledTaskDrivers) || '*',
      'Disabled Drivers': listed(Capabilities?.DisabledTaskDrivers),
      'Enabled Network Modes': listed(Capabilities?.EnabledNetworkModes) || '*',
      'Disabled Network Modes': listed(Capabilities?.DisabledNetworkModes),
    }),
    Meta && section('Metadata', formatMeta(Meta)),
  );

/** For a table that `-namespace '*'` has filled. */
export const namespaceColumn = (isShown: boolean | undefined): Column<{ readonly Namespace: string }>[] =>
  isShown ? [{ title: 'Namespace', cell: ({ Namespace }) => Namespace }] : [];
