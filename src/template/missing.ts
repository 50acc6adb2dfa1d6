import { quoteWord } from '../base/words.ts';

/** Something that does not exist yet, and that a template waits for. */
export interface Missing {
  /** Such as `variable "nomad/jobs/web"`. */
  readonly what: string;
  /** A command that would supply it. */
  readonly remedy?: string;
  /** The variable that it writes. With `isPrefix`, any whose path starts so will do. */
  readonly variable?: { readonly namespace: string; readonly path: string; readonly isPrefix?: boolean };
  /** Set if that command goes on with a variable's items: the keys that are known to be needed. */
  readonly items?: readonly string[] | undefined;
  /** It has been asked for and the answer is not in, so there is nothing to tell anyone. */
  readonly isOnItsWay?: boolean;
}

export const missingVariable = (what: string, path: string, namespace: string): Missing => ({
  what,
  remedy: `nomadish var put ${namespace === 'default' ? '' : `-namespace=${quoteWord(namespace)} `}${quoteWord(path)}`,
  variable: { namespace, path },
  items: [],
});

/** For one whose remedy is only an example of the variables that would do. */
export const orAnyUnder = (path: string, missing: Missing): Missing => ({
  ...missing,
  variable: missing.variable && { ...missing.variable, path, isPrefix: true },
});

/** Two mentions of one thing, which may each know of other keys. */
export const merged = (first: Missing, { items = [] }: Missing): Missing =>
  first.items ? { ...first, items: [...new Set([...first.items, ...items])] } : first;

export function commandFor({ remedy, items }: Missing): string | undefined {
  if (!remedy || !items) return remedy;
  const pairs = (items.length > 0 ? items : ['KEY']).map((key) => `${quoteWord(key)}=VALUE`);
  return [remedy, ...pairs].join(' ');
}
