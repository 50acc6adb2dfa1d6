import { Args, type Command } from '@oclif/core';
import { BaseCommand } from './base-command.ts';

export const contextArg = Args.string({ required: true, description: "The context's name" });

export abstract class ContextCommand<Self extends typeof Command> extends BaseCommand<Self> {
  protected warnIfOverruled(current: string): void {
    const { NOMAD_ADDR, NOMADISH_CONTEXT } = process.env;
    const variable =
      (NOMAD_ADDR && 'NOMAD_ADDR') || (NOMADISH_CONTEXT && NOMADISH_CONTEXT !== current && 'NOMADISH_CONTEXT');
    if (variable)
      this.note(
        `Warning: ${variable} is set, so commands in this shell do not go to "${current}". Unset it to use that.`,
      );
  }
}
