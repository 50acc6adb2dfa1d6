import { UserError } from '../../base/errors.ts';
import { closest, parseBool } from '../../base/words.ts';

export interface FlagShape {
  readonly type: 'boolean' | 'option';
  readonly char?: string;
  readonly aliases?: readonly string[];
  readonly allowNo?: boolean;
}

export class UnknownFlag extends UserError {
  readonly flag: string;

  constructor(flag: string, meant: string | undefined) {
    super(`There is no flag -${flag}.${meant ? ` Did you mean -${meant}?` : ''}`, { code: 'invalid' });
    this.flag = flag;
  }
}

/** Rewrites flags from Go's style (`-detach`, `-diff=false`), which Nomad's users type, into oclif's. */
export function fromGoFlags(words: readonly string[], flags: Readonly<Record<string, FlagShape>>): string[] {
  const rest = [...words];
  const rewritten: string[] = [];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...rewritten, word, ...rest];
    const [, typed, attached] = /^--?([a-zA-Z][^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    if (typed === undefined || (typed.startsWith('no-') && flags[typed.slice(3)]?.allowNo)) {
      rewritten.push(typed === undefined ? word : `--${typed}`);
      continue;
    }
    const [name, flag] = findFlag(typed, flags);
    if (flag.type === 'boolean') rewritten.push(...booleanFlag(name, flag, attached ?? 'true'));
    else rewritten.push(`--${name}=${attached ?? rest.shift() ?? missingValue(name)}`);
  }
  return rewritten;
}

/** The arguments among what `fromGoFlags` gave. oclif's own list has them out of order when a word is repeated. */
export function argumentsIn(words: readonly string[]): string[] {
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  return [...words.slice(0, end).filter((word) => !word.startsWith('--')), ...words.slice(end + 1)];
}

/** The flags among what `fromGoFlags` gave, each with its value. */
export const flagsIn = (words: readonly string[]): string[] =>
  words.slice(0, words.includes('--') ? words.indexOf('--') : undefined).filter((word) => word.startsWith('--'));

/** For a command that takes a command line after `count` arguments: puts `--` before that, so its flags stay its own. */
export function shieldCommandLine(
  words: readonly string[],
  flags: Readonly<Record<string, FlagShape>>,
  count: number,
): readonly string[] {
  const valued = Object.entries(flags).flatMap(([name, { type, char }]) => (type === 'option' ? [name, char] : []));
  for (let at = 0, left = count; at < words.length && words[at] !== '--'; at++) {
    const [, flag] = /^--?(.+)/s.exec(words[at] ?? '') ?? [];
    if (flag === undefined && left-- === 0) return words.toSpliced(at, 0, '--');
    if (flag !== undefined && valued.includes(flag)) at++;
  }
  return words;
}

function findFlag(typed: string, flags: Readonly<Record<string, FlagShape>>): [string, FlagShape] {
  const found = Object.entries(flags).find(([name, { char, aliases = [] }]) =>
    [name, char, ...aliases].includes(typed),
  );
  if (found) return found;
  const names = Object.keys(flags);
  const meant = names.find((name) => typed.length > 2 && name.startsWith(typed)) ?? closest(typed, names);
  throw new UnknownFlag(typed, meant);
}

function booleanFlag(name: string, flag: FlagShape, value: string): string[] {
  const isOn = parseBool(value);
  if (isOn) return [`--${name}`];
  if (isOn === false) return flag.allowNo ? [`--no-${name}`] : [];
  throw new UserError(`-${name} takes true or false, not "${value}".`, { code: 'invalid' });
}

function missingValue(name: string): never {
  throw new UserError(`-${name} needs a value.`, { code: 'invalid' });
}
