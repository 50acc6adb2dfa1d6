// Which name servers a task asks, in every network mode and under every driver.

import { type Allocation, groupOf } from '../../model/allocations/allocation.ts';
import { interpolate, type Variables } from '../task/interpolate.ts';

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
  const resolved = (list: readonly string[] | null): string[] => wordsOf(list ?? [], variables);
  return { servers: resolved(dns.Servers), searches: resolved(dns.Searches), options: resolved(dns.Options) };
}

export const wordsOf = (list: readonly string[], variables: Variables): string[] =>
  list.flatMap((each) => interpolate(each, variables).match(/\S+/g) ?? []);

/**
 * The relay takes the place of the `vacant` among a task's own servers. A task with none gets it alone: musl asks all
 * its servers at once and believes the first reply, which from any other would be that no `.consul` name exists.
 */
export const serversWithRelay = (own: readonly string[], vacant: readonly string[], relay: string): string[] =>
  own.length === 0 ? [relay] : [...new Set(own.map((server) => (vacant.includes(server) ? relay : server)))];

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
