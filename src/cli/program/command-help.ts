import { type Command, CommandHelp } from '@oclif/core';

/** A command's page, with its flags written as Nomad, the examples and our messages write them: with one dash. */
export class GoStyleHelp extends CommandHelp {
  /** The flags are listed below, and most of them are the same for every command. */
  protected override defaultUsage(): string {
    const args = Object.values(this.command.args).filter(({ hidden }) => !hidden);
    const more = this.command.strict === false && args.length > 0 ? '...' : '';
    return ['[FLAGS]', ...args.map((arg) => this.arg(arg))].join(' ') + more;
  }

  protected override flagHelpLabel(flag: Command.Flag.Any): string {
    const names = [...new Set([flag.char, flag.name, ...(flag.aliases ?? [])])]
      .flatMap((name) => (name ? `-${name}` : []))
      .join(', ');
    if (flag.type === 'boolean') return flag.allowNo ? `${names}[=false]` : names;
    return `${names}=${flag.helpValue ?? 'VALUE'}${flag.multiple ? '...' : ''}`;
  }
}
