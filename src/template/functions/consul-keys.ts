// Consul's keys are the variables beneath `consul/` in the job's namespace.

import { quoteWord } from '../../base/words.ts';
import { STEPS_PER_LOOK_UP } from '../budget.ts';
import { compareText } from '../bytes.ts';
import { type Missing, missingVariable, orAnyUnder } from '../missing.ts';
import type { SourceVariable } from '../source.ts';
import { isCutShort, NAME_ITEM, standInPath, standInPrefix } from '../stand-in-path.ts';
import { Struct } from '../value.ts';
import { queryReader } from './consul-query.ts';
import { type Context, type Functions, fn, type Parameter, text } from './define.ts';

const VALUE_ITEM = 'value';

const readQuery = queryReader('PATH[?OPTIONS][@DATACENTER]', '[^@?]*');

/** Consul has no key that starts with a slash, and reads `/a` as `a`. */
const keyName: Parameter<string> = {
  expected: 'a key in a string',
  read(value, budget) {
    const written = text.read(value, budget);
    return written && readQuery(written).subject.replace(/^\/+/, '');
  },
};

function missingKey(what: string, name: string, namespace: string): Missing {
  const path = standInPath('consul', name);
  const missing = missingVariable(what, path, namespace);
  const remedy = isCutShort(path) ? `${missing.remedy} ${quoteWord(`${NAME_ITEM}=${name}`)}` : missing.remedy;
  return { ...missing, remedy, items: [VALUE_ITEM] };
}

function lookUp(name: string, { source, budget }: Context): SourceVariable | undefined {
  budget.spend(STEPS_PER_LOOK_UP);
  return name ? source.key(name) : undefined;
}

/** With several items to choose from, the task waits for someone to say which. */
function textIn({ Path, Namespace, Items }: SourceVariable, name: string, context: Context): string {
  const candidates = Object.entries(Items).filter(([item]) => item !== NAME_ITEM || !isCutShort(Path));
  const value = Items[VALUE_ITEM] ?? (candidates.length === 1 ? candidates[0]?.[1] : undefined);
  if (value !== undefined) return value;
  const missing = missingKey(`the item "${VALUE_ITEM}" of Consul key ${JSON.stringify(name)}`, name, Namespace);
  context.waitFor({ ...missing, remedy: missing.remedy?.replace('var put', 'var put -force') });
  return '';
}

function valueAt(name: string, context: Context): string | undefined {
  const variable = lookUp(name, context);
  return variable && textIn(variable, name, context);
}

const pairValue = (Path: string, Key: string, variable: SourceVariable, context: Context): Struct =>
  new Struct('*KeyPair', {
    Path,
    Key,
    Value: textIn(variable, Path, context),
    CreateIndex: BigInt(variable.CreateIndex),
    ModifyIndex: BigInt(variable.ModifyIndex),
    LockIndex: 0n,
    Flags: 0n,
    Session: '',
  });

/** `isShown` judges what follows the prefix. */
const listing = (isShown: (key: string) => boolean, { mustHaveAny = false } = {}): Functions[string] =>
  fn([text], (written, context) => {
    if (!written) return [];
    const { source, budget } = context;
    const prefix = keyName.read(written, budget) ?? '';
    const names = source.keyNames(prefix);
    budget.spend(STEPS_PER_LOOK_UP + names.length);
    if (mustHaveAny && names.length === 0) {
      const example = prefix ? prefix.replace(/\/?$/, '/NAME') : 'NAME';
      const missing = missingKey(`any Consul key under ${JSON.stringify(prefix)}`, example, source.namespace);
      context.waitFor(orAnyUnder(standInPrefix('consul', prefix), missing));
    }
    return names.toSorted(compareText).flatMap((name) => {
      const key = name.slice(prefix.length).replace(/^\/+/, '');
      const variable = key && isShown(key) && lookUp(name, context);
      return variable ? pairValue(name, key, variable, context) : [];
    });
  });

const isTopLevel = (key: string): boolean => !key.includes('/');
const isNoFolder = (key: string): boolean => !key.endsWith('/');

export const consulKeys: Functions = {
  key: fn([keyName], (name, context) => {
    const value = valueAt(name, context);
    if (name && value === undefined)
      context.waitFor(missingKey(`Consul key ${JSON.stringify(name)}`, name, context.source.namespace));
    return value ?? '';
  }),
  keyExists: fn([keyName], (name, context) => lookUp(name, context) !== undefined),
  keyOrDefault: fn([keyName, text], (name, fallback, context) => valueAt(name, context) || fallback),
  ls: listing(isTopLevel),
  safeLs: listing(isTopLevel, { mustHaveAny: true }),
  tree: listing(isNoFolder),
  safeTree: listing(isNoFolder, { mustHaveAny: true }),
};
