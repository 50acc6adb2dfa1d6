import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { didYouMean, printable } from '../../base/words.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import {
  chooseFormat,
  jsonFlag,
  templateFlag,
  VARIABLE_FORMATS,
  variablePrinter,
} from '../../cli/variables/variable-output.ts';
import { findVariable, tidyPath } from '../../client/variables.ts';
import type { Variable } from '../../model/access/variable.ts';

export default class VarGet extends ApiCommand<typeof VarGet> {
  static override summary = 'Show a variable, or one of its items';
  static override examples = [
    '<%= config.bin %> var get nomad/jobs/web',
    '<%= config.bin %> var get -item certificate nomad/jobs/web > web.pem',
  ];
  static override args = { path: Args.string({ required: true, description: "The variable's path" }) };
  static override flags = {
    item: Flags.string({ summary: "Print only this item's value, exactly", helpValue: 'KEY', exclusive: ['json'] }),
    out: Flags.option({ options: VARIABLE_FORMATS, summary: 'Print it so (default: table, or json to a pipe)' })(),
    json: jsonFlag,
    template: templateFlag,
  };

  protected override readonly printsJson = true;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const format = await variablePrinter(chooseFormat(flags, 'table'), flags.template);
    const variable = await findVariable(this.api, tidyPath(args.path));
    if (!variable) {
      throw new UserError(printable(`Variable not found: ${args.path}`), {
        code: 'not-found',
        next: `See which there are with: ${this.suggest('var list')}`,
      });
    }
    if (flags.item !== undefined) return this.printExactly(itemOf(variable, flags.item));
    const text = format(variable);
    if (text !== undefined) this.printExactly(`${text}\n`);
  }
}

function itemOf({ Path, Items }: Variable, key: string): string {
  const items = new Map(Object.entries(Items ?? {}));
  const value = items.get(key);
  if (value !== undefined) return value;
  throw new UserError(printable(`The variable "${Path}" has no item "${key}".${didYouMean(key, items.keys())}`), {
    code: 'not-found',
    next: printable(`Name one of: ${[...items.keys()].join(', ')}`),
  });
}
