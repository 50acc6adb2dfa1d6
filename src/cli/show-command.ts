import { type Command, Flags } from '@oclif/core';
import { ApiCommand } from './api-command.ts';

export const outputFlags = {
  json: Flags.boolean({ summary: 'Print JSON', exclusive: ['template'] }),
  template: Flags.string({ char: 't', summary: 'Print through a Go template', helpValue: 'TEMPLATE' }),
};

/** A command that takes `outputFlags`. */
export abstract class ShowCommand<Self extends typeof Command> extends ApiCommand<Self> {
  #fillTemplate: ((answer: unknown) => string) | undefined;

  /** The template is read first, so that a mistake in it stops the command before it changes anything. */
  protected override async init(): Promise<void> {
    await super.init();
    const { template } = this.input.flags as { readonly template?: string };
    if (template) this.#fillTemplate = (await import('./go-template.ts')).compileTemplateFlag(template);
  }

  protected show<Answer>(answer: Answer, format: (answer: Answer) => string): void {
    if ((this.input.flags as { readonly json?: boolean }).json) this.printJson(answer);
    else if (this.#fillTemplate) this.printExactly(`${this.#fillTemplate(answer)}\n`);
    else this.print(format(answer));
  }
}
