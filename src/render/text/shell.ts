import { commandLine, quoteWord, type Word } from '../../base/words.ts';

/** A nomadish command that can be pasted into a shell. */
export const shellCommand = (...words: readonly string[]): string => ['nomadish', ...words.map(quoteWord)].join(' ');

/** Writes a command, such as `('job stop', ['-purge'], 'web')`, so that it reaches the same cluster and namespace. */
export type Suggest = (command: string, ...words: readonly Word[]) => string;

/** Aims at a record's own namespace, which `*` would not name. */
export type SuggestFor = (record: { readonly Namespace: string }) => Suggest;

export const suggestWith =
  (flags: readonly string[]): Suggest =>
  (command, ...words) =>
    commandLine(command, flags, ...words);
