import type { Command, Config } from '@oclif/core';
import type { BaseCommand } from '../base-command.ts';

export type CommandClass = Pick<typeof BaseCommand, 'id' | 'flags' | 'baseFlags'> & {
  new (words: string[], config: Config): BaseCommand<typeof Command>;
  /** How many arguments come before those that are another program's command line. */
  readonly argumentsBeforeCommand?: number;
};

export async function loadCommand(id: string): Promise<CommandClass> {
  const file: { default: CommandClass } = await import(`../../commands/${id.replaceAll(':', '/')}.ts`);
  return Object.assign(file.default, { id });
}
