import { distance } from 'fastest-levenshtein';

/** `1 node`, `2 nodes`. */
export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** What a terminal obeys: control characters, and those that turn the direction of the text after them. */
const CONTROLS = /[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu;

/** Text from a job or a task as part of one line, with a space for its control characters. */
export const printable = (text: string): string => text.replace(CONTROLS, ' ');

const spell = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Writes controls as `\u001b`, but for line breaks and tabs. A string of JSON or HCL still reads back the same. */
export const spelledOut = (text: string): string =>
  text.replaceAll('\r\n', '\n').replace(CONTROLS, (controls) => controls.replace(/[^\n\t]/g, spell));

/** Two letters swapped are likelier than two that are wrong: `lsit` is `list`, and not `init`. */
function editsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && [...a].sort().join() === [...b].sort().join() ? 1.5 : edits;
}

/** The candidate that `word` is most likely a misspelling of, if any is close. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.min(3, word.length);
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= bestDistance) continue;
    const edits = editsBetween(word.toLowerCase(), candidate.toLowerCase());
    if (edits < bestDistance) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

/** ` Did you mean "x"?`, or nothing, to append to a sentence. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const suggestion = closest(word, candidates);
  return suggestion === undefined ? '' : ` Did you mean "${suggestion}"?`;
}

/** Reads the spellings of true and false that Go takes. */
export function parseBool(text: string): boolean | undefined {
  if (['1', 't', 'T', 'true', 'True', 'TRUE'].includes(text)) return true;
  return ['0', 'f', 'F', 'false', 'False', 'FALSE'].includes(text) ? false : undefined;
}

/** As a shell needs it, to take it for one word. */
export const quoteWord = (word: string): string =>
  /^[\w@%+=:,./-][\w@%+=:,./~-]*$/.test(word) ? word : `'${printable(word).replaceAll("'", `'\\''`)}'`;

let collator: Intl.Collator | undefined;

/** Puts `node2` before `node10`. A collator takes 10 ms to make, so not before it is needed. */
export function naturalOrder(a: string, b: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(a, b);
}

/** An argument, or a list of flags with their values. */
export type Word = string | readonly string[];

/** A command to paste into a shell, such as `('job stop', ['-purge'], 'web')`. */
export function commandLine(command: string, ...words: readonly Word[]): string {
  const args = words.filter((word) => typeof word === 'string');
  const flags = words.filter((word) => typeof word !== 'string').flat();
  // A job may be named like a flag, such as one that sends the token to another address.
  const fence = args.some((word) => /^-./s.test(word)) ? ['--'] : [];
  return ['nomadish', command, ...[...flags, ...fence, ...args].map(quoteWord)].join(' ');
}

/** The source of a regular expression that matches just this text. */
export const literalPattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
