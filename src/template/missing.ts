import { quoteWord } from '../base/words.ts';

/** Something that does not exist yet, and that a template waits for. */
export interface Missing {
  /** Such as `variable "nomad/jobs/web"`. */
  readonly what: string;
  /** A command that would supply it. */
  readonly remedy?: string;
  /** Set if that command goes on with a variable's items: the keys that are known to be needed. */
  readonly items?: readonly string[] | undefined;
  /** It has been asked for and the answer is not in, so there is nothing to tell anyone. */
  readonly isOnItsWay?: boolean;
}

export const missingVariable = (what: string, path: string, namespace: string): Missing => ({
  what,
  remedy: `nomadish var put ${namespace === 'default' ? '' : `-namespace=${quoteWord(namespace)} `}${quoteWord(path)}`,
  items: [],
});

/** Two mentions of one thing, which may each know of other keys. */
export const merged = (first: Missing, { items = [] }: Missing): Missing =>
  first.items ? { ...first, items: [...new Set([...first.items, ...items])] } : first;

export function commandFor({ remedy, items }: Missing): string | undefined {
  if (!remedy || !items) return remedy;
  const pairs = (items.length > 0 ? items : ['KEY']).map((key) => `${quoteWord(key)}=VALUE`);
  return [remedy, ...pairs].join(' ');
}
