import { stripVTControlCharacters } from 'node:util';
import { UserError } from '../../base/errors.ts';
import { unsupportedFlag } from '../program/unsupported.ts';
import { UnknownFlag } from './go-flags.ts';

/** oclif's complaints come as text only. They are put in our words, in which a flag has one dash. */
const REWORDINGS: readonly (readonly [RegExp, string])[] = [
  [/\s*See more help with --help$/, ''],
  [/^The following errors? occurred:\s*(.*)[\s\S]*/, '$1'],
  [/^--([\w-]+)(?:=.*)? cannot also be provided when using --([\w-]+)$/, '-$1 does not go with -$2.'],
  [/^All of the following must be provided when using --([\w-]+): --([\w-]+)$/, '-$1 needs -$2.'],
  [/^Flag --([\w-]+) can only be specified once$/, '-$1 is given twice.'],
  [/^Parsing --([\w-]+)\s+Expected an integer(.*?) but received: (.*)$/s, '-$1 takes a whole number$2, not "$3".'],
  [/^Parsing --[\w-]+\s+/, ''],
  [/^Expected --([\w-]+)=(.*) to be one of: (.*)$/s, '-$1 takes one of $3, not "$2".'],
  [/^Expected (.*) to be one of: (.*)$/s, 'The argument is one of $2, not "$1".'],
  [/^Missing required flag ([\w-]+)$/, '-$1 is missing.'],
  [/^Missing \d+ required args?:\n(\S+) +(.*)[\s\S]*/, 'The argument "$1" is missing.\n$2.'],
];

export const usageError = (command: string, cause: Error): UserError =>
  (cause instanceof UnknownFlag && unsupportedFlag(command, cause.flag)) ||
  new UserError(
    REWORDINGS.reduce((text, [theirs, ours]) => text.replace(theirs, ours), stripVTControlCharacters(cause.message)),
    { code: 'invalid', next: `For help: nomadish ${command} -help`, cause },
  );
