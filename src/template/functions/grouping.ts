// Functions over what the look-ups give: services, and pairs of a key and a value.

import { groupBy } from '../../base/collections.ts';
import { fail } from '../error.ts';
import { show } from '../format/printf.ts';
import { Dict, isList, Struct, type Value } from '../value.ts';
import { explode } from './collections.ts';
import { type Functions, fn, type Parameter, text } from './define.ts';
import { readDecimal } from './encodings.ts';

const listWith = (field: string, expected: string): Parameter<readonly Struct[]> => ({
  expected,
  read(value, budget) {
    budget.spendOnWhole(value);
    const suits = (item: Value): item is Struct => item instanceof Struct && item.fields.has(field);
    return isList(value) && value.every(suits) ? value : undefined;
  },
});

const pairs = listWith('Key', 'a list of keys and values');

const fieldOf = (item: Struct, name: string): Value => item.fields.get(name) ?? null;

function grouped(members: readonly (readonly [key: string, member: Struct])[]): Dict {
  const groups = [...groupBy(members, ([key]) => key)];
  return new Dict(
    groups.map(([key, group]) => [key, group.map(([, member]) => member)]),
    { zero: [] },
  );
}

/** `name|int` pads a number with zeros, so that the groups sort by it. */
function metaKey(service: Struct, selector: string): string {
  const name = selector.replace(/\|int$/, '');
  const meta = fieldOf(service, 'ServiceMeta');
  const value = show((meta instanceof Dict && meta.get(name)) || '');
  if (name === selector) return value || `_no_${name}_`;
  return String(readDecimal(value || '0') ?? fail(`the meta value "${name}" is not an integer`)).padStart(5, '0');
}

export const grouping: Functions = {
  byTag: fn([listWith('Tags', 'a list of services')], (services) =>
    grouped(
      services.flatMap((service) => [fieldOf(service, 'Tags')].flat().map((tag) => [show(tag), service] as const)),
    ),
  ),
  byPort: fn([listWith('Port', 'a list of services')], (services) =>
    grouped(services.map((service) => [show(fieldOf(service, 'Port')), service])),
  ),
  byMeta: fn([text, listWith('ServiceMeta', "a list of Consul's services")], (selectors, services, { budget }) => {
    budget.spend(selectors.length * services.length);
    const keyOf = (service: Struct): string[] => selectors.split(',').map((selector) => metaKey(service, selector));
    return grouped(services.map((service) => [keyOf(service).join('_'), service]));
  }),
  byKey: fn([pairs], (all) =>
    grouped(
      all.flatMap((pair) => {
        const [top = '', ...below] = show(fieldOf(pair, 'Key')).split('/');
        const Key = below.join('/');
        return Key ? [[top, new Struct(pair.type, { ...Object.fromEntries(pair.fields), Key })] as const] : [];
      }),
    ),
  ),
  explode: fn([pairs], (all, context) =>
    explode(
      all.map((pair) => [show(fieldOf(pair, 'Key')), fieldOf(pair, 'Value')]),
      context,
    ),
  ),
};
