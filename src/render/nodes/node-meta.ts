import { sortedEntries } from '../../base/collections.ts';
import type { DynamicMeta, NodeMeta } from '../../model/nodes/node-meta.ts';
import { grid, paragraphs, printable, section } from '../text/layout.ts';

/** `key = value` lines, by key. */
export const formatMeta = (meta: DynamicMeta | null): string =>
  grid(
    sortedEntries(meta).map(([key, value]) => [printable(key), printable(value ?? '<unset>')]),
    ' = ',
  ) || 'No metadata';

export const formatNodeMeta = ({ Meta, Dynamic, Static }: NodeMeta): string =>
  paragraphs(
    section('All Meta', formatMeta(Meta)),
    section('Dynamic Meta', formatMeta(Dynamic)),
    section('Static Meta', formatMeta(Static)),
  );
