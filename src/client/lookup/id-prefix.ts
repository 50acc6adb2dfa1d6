import type { Api } from '../api/api.ts';

export async function listedWithIdPrefix<Row extends { readonly ID: string }>(
  api: Api,
  list: string,
  prefix: string,
): Promise<Row[]> {
  if (!isIdPrefix(prefix)) return [];
  // Nomad looks ids up by whole bytes, and refuses an odd number of digits.
  const isOdd = prefix.replaceAll('-', '').length % 2 === 1;
  const wholeBytes = isOdd ? prefix.slice(0, -1) : prefix;
  return withIdPrefix((await api.get<Row[] | null>(list, { prefix: wholeBytes.toLowerCase() })) ?? [], prefix);
}

const ID_SHAPE = 'xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx';
export const isIdPrefix = (text: string): boolean =>
  /^[\da-f-]+$/i.test(text) && ID_SHAPE.startsWith(text.replace(/\w/g, 'x'));
export const isWholeId = (text: string): boolean => isIdPrefix(text) && text.length === ID_SHAPE.length;

export const withIdPrefix = <Value extends { readonly ID: string }>(
  records: readonly Value[],
  prefix: string,
): Value[] => (prefix ? records.filter(({ ID }) => ID.startsWith(prefix.toLowerCase())) : []);
