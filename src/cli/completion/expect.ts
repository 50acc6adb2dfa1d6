// What may stand at the end of a command line. It knows the commands, and nothing of any cluster.

import type { Command, Interfaces } from '@oclif/core';
import type { Choice, NameKind } from '../../client/lookup/names.ts';
import { inLongForm, SHORT_FORMS } from '../program/short-forms.ts';

type Described = Pick<Command.Cached, 'id' | 'summary' | 'hidden' | 'args' | 'flags' | 'strict'>;

export interface Catalog {
  readonly commands: readonly Described[];
  readonly topics: readonly Interfaces.Topic[];
}

export interface Expected {
  /** What stays before each choice, such as `-namespace=`. */
  readonly lead?: string;
  readonly choices?: readonly Choice[];
  readonly names?: readonly (NameKind | 'context')[];
  readonly files?: boolean;
  /** The arguments and the values of flags so far, by their names. */
  readonly given?: Readonly<Record<string, string>>;
}

const FILES: Expected = { files: true };
const names = (...kinds: NonNullable<Expected['names']>): Expected => ({ names: kinds });

/** By the name of an argument or a flag. One with a command or a topic before it comes first. */
const INPUTS: Readonly<Record<string, Expected>> = {
  accessor: names('token'),
  alloc: names('allocation'),
  allocation: names('allocation'),
  anything: names('job', 'allocation', 'node'),
  'ca-cert': FILES,
  'ca-path': FILES,
  'client-cert': FILES,
  'client-key': FILES,
  config: FILES,
  context: names('context'),
  'data-dir': FILES,
  deployment: names('job', 'deployment'),
  evaluation: names('evaluation'),
  file: FILES,
  group: names('group'),
  job: names('job'),
  namespace: names('namespace'),
  node: names('node'),
  'node-id': names('node'),
  'node-pool': names('pool'),
  payload: FILES,
  plugin: names('plugin'),
  policy: names('policy'),
  pool: names('pool'),
  role: names('role'),
  'role-name': names('role'),
  service: names('service'),
  task: names('task'),
  'var-file': FILES,
  volume: names('volume'),
  'volume-name': names('volume'),
  workload: names('job', 'allocation'),
  'context home': FILES,
  'fmt path': FILES,
  'namespace input': FILES,
  'namespace name': names('namespace'),
  'service instance': names('allocation'),
  'var path': names('variable'),
  'var prefix': names('variable'),
};

/** `words` follow the program's name, and the last of them is being typed. */
export function expectedAfter(words: readonly string[], catalog: Catalog): Expected {
  const [current = '', before] = [words.at(-1), words.slice(0, -1)];
  const done = inLongForm(before[0] === 'help' ? before.slice(1) : before);
  const command = catalog.commands.find(({ id }) => id.split(':').every((word, at) => done[at] === word));
  if (command) return expectedBy(command, done.slice(command.id.split(':').length), current);
  return { choices: current.startsWith('-') ? [HELP] : commandsUnder(done, catalog) };
}

const HELP: Choice = { value: '-help', about: 'Show help, with examples' };

function commandsUnder(topic: readonly string[], { commands, topics }: Catalog): Choice[] {
  const start = topic.map((word) => `${word}:`).join('');
  const shown = commands.filter(({ id, hidden }) => !hidden && id.startsWith(start));
  const next = shown.map(({ id }) => id.slice(start.length).split(':')[0] ?? '');
  return [...new Set([...next, ...(start ? [] : SHORT_FORMS.keys())])].map((value) => {
    const path = SHORT_FORMS.get(start + value) ?? start + value;
    const about = shown.find(({ id }) => id === path)?.summary ?? topics.find(({ name }) => name === path)?.description;
    return { value, about };
  });
}

function expectedBy(command: Described, words: readonly string[], current: string): Expected {
  const { given, args, awaited, takesFlags } = readSoFar(command, words);
  if (awaited) return { ...valuesOf(command, awaited), given };
  if (takesFlags && current.startsWith('-')) {
    const [lead, typed] = /^--?([^=]+)=/.exec(current) ?? [];
    if (typed === undefined) return { choices: flagsOf(command, current.startsWith('--') ? '--' : '-') };
    const flag = flagCalled(command, typed);
    if (flag?.type === 'boolean') return { lead, choices: [{ value: 'true' }, { value: 'false' }] };
    return flag ? { ...valuesOf(command, flag), lead, given } : {};
  }
  const declared = Object.values(command.args);
  const arg = declared[args] ?? (command.strict === false ? declared.at(-1) : undefined);
  // As the flag of `alloc logs -job web` says.
  if (arg?.name === 'allocation' && given.job === '') return { ...names('job'), given };
  return arg ? { ...valuesOf(command, arg), given } : {};
}

function readSoFar(command: Described, words: readonly string[]) {
  const given: Record<string, string> = {};
  const argNames = Object.keys(command.args);
  let [args, takesFlags] = [0, true];
  let awaited: Command.Flag.Cached | undefined;
  for (const word of words) {
    const [, typed, value] = (takesFlags && /^--?([a-zA-Z][^=]*)(?:=(.*))?$/s.exec(word)) || [];
    if (awaited) {
      given[awaited.name] = word;
      awaited = undefined;
    } else if (typed !== undefined) {
      const flag = flagCalled(command, typed);
      if (flag?.type === 'option' && value === undefined) awaited = flag;
      else if (flag) given[flag.name] = value ?? '';
    } else if (word === '--') takesFlags = false;
    else {
      const name = argNames[args++];
      if (name) given[name] = word;
      // From here on, the flags are another program's.
      if (name === 'command') takesFlags = false;
    }
  }
  return { given, args, awaited, takesFlags };
}

const flagCalled = ({ flags }: Described, typed: string): Command.Flag.Cached | undefined =>
  Object.values(flags).find(({ name, char, aliases = [] }) => [name, char, ...aliases].includes(typed));

const flagsOf = ({ flags }: Described, dashes: string): Choice[] => [
  ...Object.values(flags)
    .filter(({ hidden }) => !hidden)
    .map(({ name, summary }) => ({ value: dashes + name, about: summary })),
  { ...HELP, value: `${dashes}help` },
];

function valuesOf({ id }: Described, input: { readonly name: string; readonly options?: readonly string[] }): Expected {
  if (input.options) return { choices: input.options.map((value) => ({ value })) };
  return INPUTS[`${id.split(':')[0]} ${input.name}`] ?? INPUTS[input.name] ?? {};
}
