// Which name servers a group's tasks ask. It is decided here alone, for every network mode and driver.

import { type Allocation, groupOf } from '../../model/allocation.ts';
import { interpolate, type Variables } from '../interpolate.ts';

/** A list that is empty leaves that setting as it would have been. */
export interface Resolvers {
  readonly servers: readonly string[];
  readonly searches: readonly string[];
  readonly options: readonly string[];
}

/** Undefined if the group's tasks keep what their engine or their host gives them. */
export function resolversOf(allocation: Allocation, variables: Variables): Resolvers | undefined {
  const dns = groupOf(allocation).Networks?.[0]?.DNS;
  if (!dns) return undefined;
  const resolved = (list: readonly string[] | null): string[] =>
    (list ?? []).flatMap((each) => interpolate(each, variables).match(/\S+/g) ?? []);
  return { servers: resolved(dns.Servers), searches: resolved(dns.Searches), options: resolved(dns.Options) };
}

/** A `resolv.conf`: the settings of `inherited`, but for those that were chosen. */
export function resolverText(inherited: string, chosen: Resolvers | undefined): string {
  const { servers = [], searches = [], options = [] } = chosen ?? {};
  const lines = inherited.split('\n').map((line) => line.trim());
  const setting = (keyword: RegExp, own: string[]): string[] =>
    own.length > 0 ? own : lines.filter((line) => keyword.test(line));
  const inOneLine = (keyword: string, words: readonly string[]): string[] =>
    words.length > 0 ? [[keyword, ...words].join(' ')] : [];
  return [
    ...setting(
      /^nameserver\s/,
      servers.map((server) => `nameserver ${server}`),
    ),
    ...setting(/^(search|domain)\s/, inOneLine('search', searches)),
    ...setting(/^options\s/, inOneLine('options', options)),
    '',
  ].join('\n');
}
