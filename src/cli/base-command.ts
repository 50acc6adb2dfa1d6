import { Command, Flags, type Interfaces, Parser } from '@oclif/core';
import chalk from 'chalk';
import { mapValues } from '../base/collections.ts';
import { spelledOut } from '../base/words.ts';
import { stringifyExactly } from '../client/api/exact-json.ts';
import { chosenRehearsal, notice, whenRehearsalIsNoticed } from '../client/contexts/rehearsal.ts';
import { formatRehearsalNotice } from '../render/cluster/rehearsal.ts';
import { forTerminal } from '../render/text/terminal.ts';
import { reportFailure } from './failure.ts';
import { argumentsIn, flagsIn, fromGoFlags } from './flags/go-flags.ts';
import { usageError } from './flags/usage-error.ts';
import { loadCommand } from './program/load-command.ts';

type Parsed<Self extends typeof Command> = {
  readonly args: Interfaces.InferredArgs<Self['args']>;
  readonly flags: Interfaces.InferredFlags<Self['flags'] & Self['baseFlags']>;
  /** Every argument that is not a flag, for commands with `strict = false`. */
  readonly words: readonly string[];
};

interface FlagChanges {
  /** Switches that are dropped if the other command lacks them. */
  readonly optional?: readonly string[];
  /** Values for flags that were not given. */
  readonly defaults?: Readonly<Record<string, string | undefined>>;
}

/** Gives every command Nomad's flag syntax, and one way to print and to fail. `run` finds its input parsed. */
export abstract class BaseCommand<Self extends typeof Command> extends Command {
  static override baseFlags = {
    'no-color': Flags.boolean({ summary: 'Print without colour', helpGroup: 'GENERAL' }),
    'force-color': Flags.boolean({ summary: 'Print in colour even to a pipe', helpGroup: 'GENERAL' }),
  };

  protected readonly failureExitCode: number = 1;
  protected input!: Parsed<Self>;
  #fillTemplate: ((data: unknown) => string) | undefined;

  /** As it is typed, such as `job run`. */
  protected get commandName(): string {
    return this.id?.replaceAll(':', ' ') ?? '';
  }

  /** Otherwise only a cluster's answer can tell that it is a rehearsal. */
  protected get worksOnHome(): boolean {
    return true;
  }

  /** oclif's own way to run a command needs its configuration loaded, which takes longer than most commands. */
  async execute(): Promise<void> {
    try {
      await this.init();
      whenRehearsalIsNoticed((rehearsal) => this.note(formatRehearsalNotice(rehearsal)));
      if (this.worksOnHome) notice(chosenRehearsal());
      await this.run();
    } catch (error) {
      reportFailure(error, this.failureExitCode);
    }
  }

  protected override async init(): Promise<void> {
    const { flags, baseFlags, strict } = this.ctor;
    // oclif would fill a missing argument from a pipe, so `echo y | nomadish node add` would name a node "y".
    const args = mapValues(this.ctor.args, (arg) => ({ ...arg, ignoreStdin: true }));
    try {
      this.argv = fromGoFlags(this.argv, { ...baseFlags, ...flags });
      const parsed = await Parser.parse(this.argv, { args, flags: { ...baseFlags, ...flags }, strict });
      this.input = { args: parsed.args, flags: parsed.flags, words: argumentsIn(this.argv) } as unknown as Parsed<Self>;
      chooseColour(parsed.flags);
    } catch (cause) {
      throw usageError(this.commandName, cause as Error);
    }
    // It is read first, so that a mistake in it stops the command before it changes anything.
    const { template } = this.input.flags as { readonly template?: string };
    if (template) this.#fillTemplate = (await import('./flags/go-template.ts')).compileTemplateFlag(template);
  }

  /** Runs another command with this one's flags. */
  protected async handOver(id: string, args: readonly string[], changes: FlagChanges = {}): Promise<void> {
    const { optional = [], defaults = {} } = changes;
    const Other = await loadCommand(id);
    const unwanted = optional.filter((name) => !Other.flags[name]).map((name) => `--${name}`);
    const added = Object.entries(defaults).flatMap(([name, value]) =>
      value === undefined || name in this.input.flags ? [] : `--${name}=${value}`,
    );
    const flags = [...flagsIn(this.argv).filter((flag) => !unwanted.includes(flag)), ...added];
    await new Other([...flags, '--', ...args], this.config).execute();
  }

  protected print(text: string): void {
    process.stdout.write(`${forTerminal(text)}\n`);
  }

  /** For what a program may read back, such as a secret: only a terminal gets it with its controls spelled out. */
  protected printExactly(data: string): void {
    process.stdout.write(process.stdout.isTTY ? spelledOut(data) : data);
  }

  protected printJson(value: unknown): void {
    this.print(stringifyExactly(value, 4));
  }

  /** Whether one of `outputFlags` was given. */
  protected get wantsData(): boolean {
    return Boolean(this.#fillTemplate ?? (this.input.flags as { readonly json?: boolean }).json);
  }

  /** Through the template of `-t`, or else as JSON. */
  protected printData(data: unknown): void {
    if (this.#fillTemplate) this.printExactly(`${this.#fillTemplate(data)}\n`);
    else this.printJson(data);
  }

  /** Prints an answer as `outputFlags` ask, or else for people. */
  protected show<Answer>(answer: Answer, format: (answer: Answer) => string): void {
    if (this.wantsData) this.printData(answer);
    else this.print(format(answer));
  }

  /** Says something on standard error, apart from the result. */
  protected note(text: string): void {
    process.stderr.write(`${forTerminal(text)}\n`);
  }
}

function chooseColour(flags: Readonly<Record<string, unknown>>): void {
  const { NO_COLOR, NOMAD_CLI_NO_COLOR, NOMAD_CLI_FORCE_COLOR } = process.env;
  if (flags['no-color'] || NO_COLOR || NOMAD_CLI_NO_COLOR) chalk.level = 0;
  else if (flags['force-color'] || NOMAD_CLI_FORCE_COLOR) chalk.level ||= 1;
}
