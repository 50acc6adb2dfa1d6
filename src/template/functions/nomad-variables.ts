import { sortBy, sortedEntries } from '../../base/collections.ts';
import { STEPS_PER_LOOK_UP } from '../budget.ts';
import { type Missing, missingVariable, orAnyUnder } from '../missing.ts';
import type { Denied, SourceVariable, SourceVariableMetadata } from '../source.ts';
import { Dict, Struct, type Value } from '../value.ts';
import { type Context, type Functions, fn, optional, type Parameter, text } from './define.ts';
import { timeValue } from './time-value.ts';

const STEPS_PER_RECORD = 50;

interface Place {
  readonly path: string;
  readonly namespace: string | undefined;
}

/** `PATH[@NAMESPACE[.REGION]]`. All regions are one cluster, so it is not compared. */
const place: Parameter<Place> = {
  expected: 'a path in a string',
  read(value, budget) {
    const [path, scope] = text.read(value, budget)?.trim().split('@') ?? [];
    const namespace = scope?.split('.')[0] || undefined;
    return path === undefined ? undefined : { path: path.replace(/^\//, ''), namespace };
  },
};

const metadataFields = (variable: SourceVariableMetadata): Record<string, Value> => ({
  Namespace: variable.Namespace,
  Path: variable.Path,
  CreateIndex: BigInt(variable.CreateIndex),
  ModifyIndex: BigInt(variable.ModifyIndex),
  CreateTime: timeValue(variable.CreateTime),
  ModifyTime: timeValue(variable.ModifyTime),
});

function metadataValue(variable: SourceVariableMetadata): Struct {
  const methods = { String: fn([], () => variable.Path) };
  return new Struct('*NomadVarMeta', metadataFields(variable), { methods, text: variable.Path });
}

/** A map of items. An item prints as its value but is not a string, and the map's methods hide keys of their name. */
function itemsValue(variable: SourceVariable): Dict {
  const entries = sortedEntries(variable.Items);
  const method = (make: () => Value): Functions[string] =>
    fn([], ({ budget }) => {
      budget.spend(STEPS_PER_RECORD + entries.length * 4);
      return make();
    });
  const Metadata = method(() => metadataValue(variable));
  const Parent = method(
    () => new Struct('*NomadVariable', { ...metadataFields(variable), Items: items }, { methods: { Metadata } }),
  );
  const item = (Key: string, Value: string): Struct => {
    const methods = { String: fn([], () => Value), Metadata, Parent };
    return new Struct('NomadVarItem', { Key, Value }, { methods, text: Value, json: Value, textField: 'Value' });
  };
  const methods: Functions = {
    Keys: method(() => entries.map(([key]) => key)),
    Values: method(() => entries.map(([, value]) => value)),
    Tuples: method(() => entries.map(([K, V]) => new Struct('Tuple', { K, V }))),
    ItemsMap: method(() => new Dict(entries)),
    Metadata,
    Parent,
  };
  const items: Dict = new Dict(
    entries.map(([key, value]) => [key, item(key, value)]),
    { type: 'NomadVarItems', zero: item('', ''), methods },
  );
  return items;
}

const isDenied = (answer: object | undefined): answer is Denied => answer !== undefined && 'denied' in answer;

function lookUp({ path, namespace }: Place, context: Context): SourceVariable | Denied | undefined {
  const { source, budget } = context;
  const variable = path === '' ? undefined : source.variable(path.replace(/\/$/, ''), namespace ?? source.namespace);
  if (isDenied(variable)) context.waitFor(variable.denied);
  budget.spend(STEPS_PER_LOOK_UP + (isDenied(variable) ? 0 : Object.keys(variable?.Items ?? {}).length * 10));
  return variable;
}

function listUnder({ path, namespace }: Place, { source, budget }: Context): Struct[] | Denied {
  const variables = source.variables(path, namespace ?? source.namespace);
  budget.spend(STEPS_PER_LOOK_UP + (isDenied(variables) ? 0 : variables.length * STEPS_PER_RECORD));
  return isDenied(variables) ? variables : sortBy(variables, ({ Path }) => Path).map(metadataValue);
}

function missingAt(what: string, path: string, { namespace: named }: Place, context: Context): Missing {
  const namespace = named ?? context.source.namespace;
  const where = namespace === 'default' ? '' : ` in namespace "${namespace}"`;
  return missingVariable(what + where, path, namespace);
}

const EVERYWHERE: Place = { path: '', namespace: undefined };

export const nomadVariables: Functions = {
  nomadVar: fn([place], (where, context) => {
    const variable = lookUp(where, context);
    if (!variable && where.path) context.waitFor(missingAt(`variable "${where.path}"`, where.path, where, context));
    return variable && !isDenied(variable) ? itemsValue(variable) : null;
  }),
  nomadVarExists: fn([place], (where, context) => {
    const variable = lookUp(where, context);
    return variable !== undefined && !isDenied(variable);
  }),
  nomadVarList: fn([optional(place)], (where = EVERYWHERE, context) => {
    const found = listUnder(where, context);
    return isDenied(found) ? [] : found;
  }),
  nomadVarListSafe: fn([optional(place)], (where = EVERYWHERE, context) => {
    const found = listUnder(where, context);
    if (isDenied(found)) {
      context.waitFor(found.denied);
      return [];
    }
    const example = where.path ? where.path.replace(/\/?$/, '/NAME') : 'NAME';
    if (found.length === 0)
      context.waitFor(orAnyUnder(where.path, missingAt(`any variable under "${where.path}"`, example, where, context)));
    return found;
  }),
};
