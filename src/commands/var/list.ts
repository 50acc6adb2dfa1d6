import { Args, Flags } from '@oclif/core';
import { ListCommand, listFlags } from '../../cli/list-command.ts';
import { chooseFormat, jsonFlag, templateFlag, templatePrinter } from '../../cli/variables/variable-output.ts';
import { readPage } from '../../client/api/pages.ts';
import type { VariableMetadata } from '../../model/access/variable.ts';
import { formatVariablePaths, formatVariables } from '../../render/variables.ts';

export default class VarList extends ListCommand<typeof VarList> {
  static override summary = 'List the variables, without their items';
  static override examples = ['<%= config.bin %> var list', '<%= config.bin %> var list -out terse nomad/jobs/'];
  static override args = { prefix: Args.string({ description: 'Only those whose path starts with this' }) };
  static override flags = {
    ...listFlags,
    out: Flags.option({
      options: ['table', 'json', 'terse', 'go-template'] as const,
      summary: 'Print them so (default: table, or json to a pipe)',
    })(),
    json: jsonFlag,
    template: templateFlag,
  };

  protected override readonly printsJson = true;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const format = chooseFormat(flags, 'table');
    const fillTemplate = flags.template ? await templatePrinter(flags.template) : undefined;
    const page = await readPage<VariableMetadata>(this.api, '/v1/vars', this.pageRequest, { prefix: args.prefix });
    if (format === 'table') return this.printPage(page, formatVariables);
    if (format === 'json')
      return this.printJson(
        flags['per-page'] ? { Data: page.rows, QueryMeta: { NextToken: page.nextToken ?? '' } } : page.rows,
      );
    const text = fillTemplate?.(page.rows) ?? formatVariablePaths(page.rows, this.api.spansNamespaces);
    if (text) this.printExactly(`${text}\n`);
    if (page.nextToken) this.note(`Next page token: ${page.nextToken}`);
  }
}
