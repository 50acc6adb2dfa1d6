// Takes out of an answer what two agents cannot share: ids, times, indexes and the facts of a host.
import type { Witness } from './witness.ts';

const TIMESTAMP = /^2\d{3}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d| \+0000 UTC)$/;
const UNIX_SECONDS_OF_2020 = 1_577_836_800;

/** Go and V8 round powers differently. */
const SIGNIFICANT_DIGITS = 9;

/** What was measured, or chosen by the host. Only the type of such a value is compared. */
const HOST_FACTS = [
  /^agent: .*(\.Port|\.Tags\.port|\.kid|\.n|\.LastTerm)$/,
  /: GET client\/stats > body\./,
  /\/stats > .*(Cpu|Memory)Stats\.(?!Measured)/,
  /\.Attributes\.(cpu|memory|os|kernel|unique\.storage)\./,
  /\.NodeResources\.Disk\.DiskMB$/,
  /\.HostPath$|\.HostVolumes\.\w+\.Path$/,
];

function steadyPartOf(list: unknown[], at: string) {
  // The host decides how many disks there are.
  if (at.endsWith('.DiskStats')) return list.slice(0, 1);
  // Nomad sometimes notes twice that a drain is complete.
  const isRepeat = (event, index: number) => event?.Subsystem && event.Message === list[index - 1]?.Message;
  return list.filter((item, index) => !isRepeat(item, index));
}

export function normalise(agent: Witness, title: string) {
  const text = (value: string) =>
    agent
      .named(value)
      .replace(/^[\da-f]{32}$/, '<hash>')
      .replace(/^127\.0\.0\.1:\d+$/, '<address>')
      .replace(TIMESTAMP, '<timestamp>');

  function number(value: number, at: string) {
    if (at.endsWith('Index')) return value && '<index>';
    if (/(Time|At|Timestamp)$/.test(at) && value > UNIX_SECONDS_OF_2020)
      return `<time of ${String(value).length} digits>`;
    const port = /\.(Value|Port)$/.test(at) ? agent.nameOf(value) : undefined;
    return port ?? (Number.isInteger(value) ? value : Number(value.toPrecision(SIGNIFICANT_DIGITS)));
  }

  function walk(value: unknown, at: string) {
    if (value === null) return null;
    if (Array.isArray(value)) return steadyPartOf(value, at).map((item, index) => walk(item, `${at}.${index}`));
    if (typeof value === 'object')
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [text(key), walk(item, `${at}.${key}`)]));
    if (HOST_FACTS.some((place) => place.test(at))) return `<${typeof value}>`;
    if (typeof value === 'string') return text(value);
    return typeof value === 'number' ? number(value, at) : value;
  }

  const answer = agent.answers.get(title);
  if (!answer) return undefined;
  const { status, headers, body, sortedBy } = answer;
  const normal = {
    status,
    headers: { ...headers, ...(/^\d+$/.test(headers['x-nomad-index']) && { 'x-nomad-index': '<index>' }) },
    body: walk(body, `${title} > body`),
  };
  if (!sortedBy) return normal;
  const keys = body.map((row) => row[sortedBy]);
  const isSorted = keys.every((key, at) => at === 0 || keys[at - 1] <= key);
  return { ...normal, isSorted, body: normal.body.sort((a, b) => a[sortedBy].localeCompare(b[sortedBy])) };
}
