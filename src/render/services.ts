import { didYouMean } from '../base/words.ts';
import { shortId } from '../model/record.ts';
import type { SeenRegistration, ServiceListing } from '../model/services/service.ts';
import { namespaceColumn } from './namespaces.ts';
import { formatAddress } from './text/address.ts';
import { fields, grid, paragraphs, printable, table } from './text/layout.ts';
import { formatStatus } from './text/status.ts';

const NONE = 'No service registrations found';

const HEALTH = {
  title: 'Health',
  cell: ({ Health }: SeenRegistration): string => (Health ? formatStatus(Health) : '-'),
};

const formatTags = (tags: readonly string[] | null): string => printable(`[${(tags ?? []).join(',')}]`);

export function formatServiceList(listings: readonly ServiceListing[], { withNamespace = false } = {}): string {
  const optional = (cell: string): string[] => (withNamespace ? [cell] : []);
  const rows = listings.flatMap(({ Namespace, Services }) =>
    Services.map(({ ServiceName, Tags }) => [
      printable(ServiceName),
      ...optional(Namespace),
      formatTags([...(Tags ?? [])].sort()),
    ]),
  );
  return rows.length > 0 ? grid([['Service Name', ...optional('Namespace'), 'Tags'], ...rows]) : NONE;
}

export function formatInstances(
  instances: readonly SeenRegistration[],
  { verbose = false, withNamespace = false } = {},
): string {
  if (instances.length === 0) return NONE;
  if (verbose) return paragraphs(...instances.map(formatInstance));
  return table(instances, [
    { title: 'Job ID', cell: ({ JobID }) => printable(JobID) },
    ...namespaceColumn(withNamespace),
    { title: 'Address', cell: ({ Address, Port }) => formatAddress(Address, Port) },
    ...(instances.some(({ Health }) => Health) ? [HEALTH] : []),
    { title: 'Tags', cell: ({ Tags }) => formatTags(Tags) },
    { title: 'Node ID', cell: ({ NodeID }) => shortId(NodeID) },
    { title: 'Alloc ID', cell: ({ AllocID }) => shortId(AllocID) },
  ]);
}

export const formatUnknownService = (name: string, known: readonly string[], [other]: readonly string[] = []): string =>
  printable(
    other
      ? `No service is named "${name}" in this namespace. Try again with: -namespace ${other}`
      : `No service is named "${name}".${didYouMean(name, known)}`,
  );

const formatInstance = (instance: SeenRegistration): string =>
  fields({
    ID: printable(instance.ID),
    'Service Name': printable(instance.ServiceName),
    Namespace: instance.Namespace,
    'Job ID': printable(instance.JobID),
    'Alloc ID': instance.AllocID,
    'Node ID': instance.NodeID,
    Datacenter: printable(instance.Datacenter),
    Address: formatAddress(instance.Address, instance.Port),
    Tags: formatTags(instance.Tags),
    ...(instance.Health && { Provider: instance.Provider, Health: formatStatus(instance.Health) }),
    ...(instance.Meta && { Meta: formatTags(Object.entries(instance.Meta).map((pair) => pair.join('='))) }),
  });
