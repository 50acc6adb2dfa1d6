import { groupBy, sortBy } from '../../base/collections.ts';
import { STEPS_PER_LOOK_UP } from '../budget.ts';
import { compareText } from '../bytes.ts';
import type { CatalogEntry, CatalogSource } from '../consul-source.ts';
import { fail } from '../error.ts';
import { Struct } from '../value.ts';
import { FILTER, NEAR, type Query, queryReader } from './consul-query.ts';
import { instanceValue, nodeServiceValue, nodeValue, statusOf } from './consul-values.ts';
import { bool, type Context, type Functions, fn, optional, rest, text } from './define.ts';

const STEPS_PER_RECORD = 40;
const FILTERS = ['any', 'passing', 'warning', 'critical', 'maintenance'];

const readServiceQuery = queryReader(
  '[TAG.]NAME[?OPTIONS][@DATACENTER][~NEAR][|FILTER]',
  String.raw`(?:[\w=:./-]+\.)?[\w-]+`,
  NEAR + FILTER,
);
const readNodeQuery = queryReader('[NAME][?OPTIONS][@DATACENTER]', String.raw`[\w.-]*`);
const readNodesQuery = queryReader('[?OPTIONS][@DATACENTER][~NEAR]', '', NEAR);
const readServicesQuery = queryReader('[?OPTIONS][@DATACENTER]', '');

function paidFor<Row>(rows: readonly Row[], { budget }: Context): readonly Row[] {
  budget.spend(STEPS_PER_LOOK_UP + rows.length * STEPS_PER_RECORD);
  return rows;
}

/** All nodes are on one machine, so only a node itself is any nearer than the rest. */
function nearestFirst<Row>(
  rows: readonly Row[],
  nodeOf: (row: Row) => string,
  { near }: Query,
  source: CatalogSource,
): Row[] {
  const nearest = near === '_agent' ? source.ownNodeName() : near;
  return sortBy(rows, (row) => (nodeOf(row) === nearest ? 0 : 1));
}

function healthFilter({ filter = '' }: Query): (entry: CatalogEntry) => boolean {
  const named = filter.split(',').flatMap((word) => word.trim() || []);
  const unknown = named.find((word) => !FILTERS.includes(word));
  if (unknown) fail(`the filter "${unknown}" is none of ${FILTERS.join(', ')}`);
  const wanted = named.length > 0 ? named : ['passing'];
  return (entry) => wanted.includes('any') || wanted.includes(statusOf(entry));
}

const instancesFrom = (lookUp: 'consulInstances' | 'meshEntrances'): Functions[string] =>
  fn([rest(text)], (words, context) => {
    if (!words[0]) return [];
    const query = readServiceQuery(words.join('|'));
    const [name = '', ...tagParts] = query.subject.split('.').reverse();
    const tag = tagParts.reverse().join('.').toLowerCase();
    const entries = paidFor(context.source[lookUp](name), context)
      .filter(healthFilter(query))
      .filter(({ Service }) => !tag || Service.Tags.some((each) => each.toLowerCase() === tag));
    return nearestFirst(entries, ({ Node }) => Node.Node, query, context.source).map(instanceValue);
  });

export const consulCatalog: Functions = {
  service: instancesFrom('consulInstances'),
  connect: instancesFrom('meshEntrances'),
  services: fn([rest(text)], (words, context) => {
    readServicesQuery(words.join(''));
    const byName = groupBy(paidFor(context.source.consulServices(), context), ({ Service }) => Service);
    return sortBy(byName, ([name]) => name).map(([Name, instances]) => {
      const Tags = [...new Set(instances.flatMap((each) => each.Tags))].sort(compareText);
      return new Struct('*CatalogSnippet', { Name, Tags });
    });
  }),
  nodes: fn([rest(text)], (words, context) => {
    const query = readNodesQuery(words.join(''));
    const nodes = paidFor(context.source.consulNodes(), context);
    return nearestFirst(nodes, ({ Node }) => Node, query, context.source).map(nodeValue);
  }),
  node: fn([rest(text)], (words, context) => {
    const { source } = context;
    const name = readNodeQuery(words.join('')).subject || source.ownNodeName();
    const node = paidFor(source.consulNodes(), context).find(({ Node }) => Node === name);
    const services = node ? paidFor(source.consulServices(node.ID), context) : [];
    return new Struct('*CatalogNode', {
      Node: node ? nodeValue(node) : null,
      Services: services.map(nodeServiceValue),
    });
  }),
  datacenters: fn([optional(bool)], (_onlyReachable, context) => {
    const nodes = paidFor(context.source.consulNodes(), context);
    return [...new Set(nodes.map(({ Datacenter }) => Datacenter))].sort(compareText);
  }),
};
