import { DEFAULT_NAMESPACE } from '../model/record.ts';
import type { State } from '../state/tables.ts';

/** In order. */
export const namespaceNames = (state: State): string[] =>
  [...new Set([DEFAULT_NAMESPACE, ...state.summaries.find().map(({ Namespace }) => Namespace)])].sort();
