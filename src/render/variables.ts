import { sortedEntries } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import type { Variable, VariableMetadata } from '../model/access/variable.ts';
import { type Column, fields, grid, paragraphs, printable, section, table } from './text/layout.ts';
import { formatTime } from './text/units.ts';

const COLUMNS: readonly Column<VariableMetadata>[] = [
  { title: 'Namespace', cell: ({ Namespace }) => Namespace },
  { title: 'Path', cell: ({ Path }) => Path },
  { title: 'Last Updated', cell: ({ ModifyTime }) => formatTime(ModifyTime) },
];

export const formatVariables = (variables: readonly VariableMetadata[]): string =>
  variables.length > 0 ? table(variables, COLUMNS) : 'No matching variables found';

export const formatVariablePaths = (variables: readonly VariableMetadata[], withNamespaces: boolean): string =>
  grid(variables.map(({ Namespace, Path }) => (withNamespaces ? [Namespace, Path] : [Path])));

export const formatVariable = ({ Namespace, Path, CreateTime, ModifyTime, ModifyIndex, Items }: Variable): string =>
  paragraphs(
    fields({
      Namespace,
      Path,
      'Create Time': formatTime(CreateTime),
      'Modify Time': ModifyTime === CreateTime ? undefined : formatTime(ModifyTime),
      'Check Index': ModifyIndex,
    }),
    section(
      'Items',
      grid(
        sortedEntries(Items).map((item) => item.map(printable)),
        ' = ',
      ),
    ),
  );

/** A file that `var put` reads back to the same items. */
export const formatVariableAsHcl = (variable: Variable): string =>
  [
    `namespace    = ${quoted(variable.Namespace)}`,
    `path         = ${quoted(variable.Path)}`,
    `create_index = ${variable.CreateIndex}`,
    `modify_index = ${variable.ModifyIndex} # "var put" writes only if the variable is still at this index`,
    `create_time  = ${variable.CreateTime}`,
    `modify_time  = ${variable.ModifyTime}`,
    '',
    'items = {',
    ...sortedEntries(variable.Items).map(
      ([key, value]) => `  ${/^[A-Za-z_][\w-]*$/.test(key) ? key : quoted(key)} = ${quoted(value)}`,
    ),
    '}',
  ].join('\n');

/** HCL has its own rules for quotes and escapes after `${`, so that pair is never written as it is. */
const quoted = (text: string): string => JSON.stringify(text).replaceAll('${', '\\u0024{');

/** `found` is what the cluster has, where a write expected it to be at `checkIndex`. */
export function variableConflict(found: VariableMetadata, checkIndex: number | undefined, override: string): UserError {
  const { Path, ModifyIndex, ModifyTime } = found;
  const exists = ModifyIndex > 0;
  const state = exists ? `is at index ${ModifyIndex}, written at ${formatTime(ModifyTime)}` : 'does not exist';
  return new UserError(
    `Check-and-Set conflict: the variable "${Path}" ${checkIndex ? 'has changed' : 'already exists'}.`,
    {
      code: 'conflict',
      why: checkIndex ? `It was expected at index ${checkIndex}, and ${state}.` : `It ${state}.`,
      next: `Nothing was changed. To go ahead, ${override}${exists ? `, or use -check-index=${ModifyIndex}` : ''}.`,
    },
  );
}
