import { quoteWord } from '../base/words.ts';

/** A nomadish command that can be pasted into a shell. */
export const shellCommand = (...words: readonly string[]): string => ['nomadish', ...words.map(quoteWord)].join(' ');

/** Writes a command, such as `('job status', 'web')`, so that it reaches the same cluster and namespace. */
export type Suggest = (command: string, ...words: readonly string[]) => string;

export const suggestWith =
  (flags: readonly string[]): Suggest =>
  (command, ...words) =>
    shellCommand(...command.split(' '), ...flags, ...words);
