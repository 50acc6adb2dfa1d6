import { formatDuration } from '../../base/time.ts';
import type { NodePool } from '../../model/nodes/node-pool.ts';
import { type Column, fields, paragraphs, printable, section, table } from '../text/layout.ts';
import { formatMeta } from './node-meta.ts';

const COLUMNS: readonly Column<NodePool>[] = [
  { title: 'Name', cell: ({ Name }) => printable(Name) },
  { title: 'Description', cell: ({ Description }) => printable(Description) },
];

export const formatNodePools = (pools: readonly NodePool[]): string =>
  pools.length > 0 ? table(pools, COLUMNS) : 'No node pools';

export const formatNodePool = ({ SchedulerConfiguration: scheduler, ...pool }: NodePool): string =>
  paragraphs(
    fields({
      Name: printable(pool.Name),
      Description: printable(pool.Description),
      'Node Identity TTL': pool.NodeIdentityTTL ? formatDuration(pool.NodeIdentityTTL) : undefined,
    }),
    section('Metadata', formatMeta(pool.Meta)),
    section(
      'Scheduler Configuration',
      fields({
        'Scheduler Algorithm': scheduler?.SchedulerAlgorithm,
        'Memory Oversubscription Enabled': scheduler?.MemoryOversubscriptionEnabled ?? undefined,
      }) || 'No scheduler configuration',
    ),
  );
