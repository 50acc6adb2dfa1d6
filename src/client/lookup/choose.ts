// How a word that may match no record, or several, becomes one record or an error.

import { existsSync } from 'node:fs';
import { UserError } from '../../base/errors.ts';
import { didYouMean, plural, printable } from '../../base/words.ts';
import { ALL_NAMESPACES, DEFAULT_NAMESPACE } from '../../model/record.ts';
import type { Api } from '../api/api.ts';
import { ifAvailable } from '../api/unless.ts';

const MOST_CHOICES_SHOWN = 20;

interface Search<Value> {
  readonly noun: string;
  readonly wanted: string;
  readonly describe: (record: Value) => string;
}

interface Namespaced {
  readonly Namespace: string;
}

type Find<Value> = (api: Api) => Promise<readonly Value[]>;

export function onlyOne<Value>(
  records: readonly Value[],
  { noun, wanted, describe }: Search<Value>,
  next = 'Name one of them.',
): Value | undefined {
  if (records.length <= 1) return records[0];
  const shown = records.slice(0, MOST_CHOICES_SHOWN).map((record) => printable(describe(record)));
  const more = records.length > shown.length ? [`and ${records.length - shown.length} more`] : [];
  throw new UserError(`"${printable(wanted)}" matches ${plural(records.length, noun)}:`, {
    code: 'ambiguous',
    why: [...shown, ...more].map((line) => `  ${line}`).join('\n'),
    next,
  });
}

/** The record with this name, or else the only one whose name begins so. */
export function namedOrBegun<Value>(
  records: readonly Value[],
  noun: string,
  wanted: string,
  nameOf: (record: Value) => string,
): Value | undefined {
  const begun = records.filter((record) => wanted && nameOf(record).startsWith(wanted));
  return records.find((record) => nameOf(record) === wanted) ?? onlyOne(begun, { noun, wanted, describe: nameOf });
}

/** As `onlyOne`, for what lives in a namespace. It throws if the only matches are in others than the one asked. */
export async function findOnlyOne<Value extends Namespaced>(
  api: Api,
  search: Search<Value>,
  find: Find<Value>,
): Promise<Value | undefined> {
  const records = await find(api);
  if (records.length === 0) await assertNotElsewhere(api, search, find);
  if (namespacesOf(records).length <= 1) return onlyOne(records, search);
  const describe = (record: Value): string => `${search.describe(record)} in namespace ${record.Namespace}`;
  return onlyOne(records, { ...search, describe }, 'Choose one with -namespace.');
}

/** For something that was not found. It can tell only of what the token may see. */
export async function assertNotElsewhere(
  api: Api,
  { noun, wanted }: Pick<Search<never>, 'noun' | 'wanted'>,
  find: Find<Namespaced>,
): Promise<void> {
  if (api.spansNamespaces) return;
  const here = api.scope.namespace || DEFAULT_NAMESPACE;
  const found = (await ifAvailable(find(api.within(ALL_NAMESPACES)))) ?? [];
  const others = namespacesOf(found).filter((name) => name !== here);
  if (others.length === 0) return;
  throw new UserError(printable(`No ${noun} matches "${wanted}" in namespace "${here}".`), {
    code: 'not-found',
    why: `There is a match in ${others.length > 1 ? 'each of the namespaces' : 'namespace'} ${others.join(', ')}.`,
    next: `Try again with: -namespace ${others[0]}`,
  });
}

const namespacesOf = (records: readonly Namespaced[]): string[] =>
  [...new Set(records.map(({ Namespace }) => Namespace))].sort();

export const unknown = (noun: string, wanted: string, names: readonly string[], next: string): UserError =>
  new UserError(printable(`No ${noun} matches "${wanted}".${didYouMean(wanted, names)}`), { code: 'not-found', next });

/** As `unknown`, where a job's id would have done. Whoever has just run a file may well give that instead. */
export function unknownJob(noun: string, wanted: string, names: readonly string[], next: string): UserError {
  const error = unknown(noun, wanted, names, next);
  if (!(/\.(?:hcl|nomad|json)$/.test(wanted) && existsSync(wanted))) return error;
  const why = 'That is a file. This command takes the id of the job in it, as in: job "ID" { ... }';
  return new UserError(error.message, { ...error, why });
}
