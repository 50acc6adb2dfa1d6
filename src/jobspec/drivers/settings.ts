// The kinds that a driver's `config` is made of. A job file may write a nested part as a block or with `=`,
// and the API then holds it as a list of objects or as an object, so each kind here takes both.

import { isObject } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/words.ts';
import { inside, type Kind, listOf, mapOf, mismatch } from '../kinds.ts';
import { formatPath, type Path } from '../problem.ts';

type Table = Readonly<Record<string, Kind<unknown>>>;
export type ValueOf<Of> = Of extends Kind<infer Value> ? Value : never;
type Values<Of extends Table> = { readonly [Key in keyof Of]: ValueOf<Of[Key]> };

export const orElse = <Value>(kind: Kind<Value | null>, fallback: Value): Kind<Value> => ({
  ...kind,
  zero: fallback,
  read: (value, reading) => kind.read(value, reading) ?? fallback,
});

export const list = <Item>(item: Kind<Item>): Kind<readonly Item[]> => orElse(listOf(item), []);

/** An object with these keys and no others. */
export function settings<Of extends Table>(table: Of, required: readonly (keyof Of & string)[] = []): Kind<Values<Of>> {
  const zero = Object.fromEntries(Object.entries(table).map(([key, kind]) => [key, kind.zero])) as Values<Of>;
  return {
    form: 'map',
    zero,
    read(value, reading) {
      if (!isObject(value)) return mismatch(reading, 'a block', value) ?? zero;
      const values: Record<string, unknown> = { ...zero };
      for (const [key, given] of Object.entries(value)) {
        const kind = Object.hasOwn(table, key) ? table[key] : undefined;
        if (!kind)
          reading.report([...reading.path, key], `is not a known option.${didYouMean(key, Object.keys(table))}`);
        else if (given !== null) values[key] = kind.read(given, inside(reading, key));
      }
      for (const key of required) if ((value[key] ?? '') === '') reading.report([...reading.path, key], 'is required');
      return values as Values<Of>;
    },
  };
}

/** A block that may be repeated. */
export const blocks = <Item>(item: Kind<Item>): Kind<readonly Item[]> => ({
  ...list(item),
  read: (value, reading) => (Array.isArray(value) ? list(item).read(value, reading) : [item.read(value, reading)]),
});

/** A block that may be given once. */
export const single = <Item>(item: Kind<Item>): Kind<Item | null> => ({
  form: 'map',
  zero: null,
  read(value, reading) {
    const [first = null, ...others] = blocks(item).read(value, reading);
    if (others.length > 0) reading.report(reading.path, 'may be given only once');
    return first;
  },
});

/** A block of free keys, such as `labels`. If it is repeated, the last value of a key wins. */
export const pairs = <Item>(item: Kind<Item>): Kind<Readonly<Record<string, Item>>> => ({
  form: 'map',
  zero: {},
  read: (value, reading) =>
    Object.fromEntries(
      blocks(mapOf(item))
        .read(value, reading)
        .flatMap((each) => Object.entries(each ?? {})),
    ),
});

export interface ConfigProblem {
  /** From the `config` block. */
  readonly path: Path;
  readonly message: string;
  /** The value, if its type is what is wrong. */
  readonly misfit: unknown;
}

export function readConfig<Value>(kind: Kind<Value>, config: unknown): { value: Value; problems: ConfigProblem[] } {
  const problems: ConfigProblem[] = [];
  const report = (path: Path, complaint: string, misfit?: unknown): void => {
    problems.push({
      path,
      misfit,
      message: `"${formatPath(path) || 'config'}" ${complaint}${/[.?]$/.test(complaint) ? '' : '.'}`,
    });
  };
  return { value: kind.read(config ?? {}, { syntax: 'hcl', path: [], report }), problems };
}

export function decodeConfig<Value>(driver: string, kind: Kind<Value>, config: unknown): Value {
  const { value, problems } = readConfig(kind, config);
  if (problems.length === 0) return value;
  const messages = problems.map(({ message }) => message).join(' ');
  throw new UserError(`Invalid ${driver} config: ${messages}`, { code: 'invalid' });
}
