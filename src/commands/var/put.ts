import { Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { variableFromWords } from '../../cli/variables/variable-input.ts';
import {
  chooseFormat,
  jsonFlag,
  templateFlag,
  VARIABLE_FORMATS,
  variablePrinter,
} from '../../cli/variables/variable-output.ts';
import { storeVariable } from '../../client/variables.ts';
import { oneNamespace } from '../../model/access/namespace.ts';
import { variableConflict } from '../../render/variables.ts';

export default class VarPut extends ApiCommand<typeof VarPut> {
  static override summary = 'Make a variable, or replace all of its items';
  static override usage = 'var put [PATH] [@FILE | -] [KEY=VALUE]...';
  static override description =
    'A value of @FILE is read from that file, and one of - from standard input. A variable that exists is replaced only with -force, or at its index.';
  static override examples = [
    '<%= config.bin %> var put nomad/jobs/web colour=red certificate=@web.pem',
    '<%= config.bin %> var put @spec.nv.hcl',
    '<%= config.bin %> var get nomad/jobs/web | <%= config.bin %> var put - colour=blue',
  ];
  static override strict = false;
  static override flags = {
    force: Flags.boolean({ summary: 'Write it whatever is there', exclusive: ['check-index'] }),
    'check-index': Flags.integer({ min: 0, summary: 'Write it only if it is at this index', helpValue: 'INDEX' }),
    in: Flags.option({
      options: ['hcl', 'json'] as const,
      summary: "The file's format (default: hcl for a name that ends in .hcl, else json)",
    })(),
    out: Flags.option({ options: VARIABLE_FORMATS, summary: 'Print it so (default: none, or json to a pipe)' })(),
    json: jsonFlag,
    template: templateFlag,
    verbose: Flags.boolean({ summary: 'Say on standard error where it goes, and with which keys' }),
  };

  protected override readonly printsJson = true;

  async run(): Promise<void> {
    const { words, flags } = this.input;
    const format = await variablePrinter(chooseFormat(flags, 'none'), flags.template);
    const { Path, Items, ModifyIndex, ...file } = await variableFromWords(words, flags.in);
    const isNamespaceTyped = this.argv.some((word) => word.startsWith('--namespace='));
    const Namespace = oneNamespace((!isNamespaceTyped && file.Namespace) || flags.namespace, 'A variable');
    const indexInFile = Namespace === (file.Namespace || Namespace) ? ModifyIndex : 0;
    const checkIndex = flags.force ? undefined : (flags['check-index'] ?? indexInFile);
    if (flags.verbose) this.note(`Writing ${Object.keys(Items).join(', ')} to "${Path}" in namespace "${Namespace}"`);

    const stored = await storeVariable(this.api, { ...file.unknown, Namespace, Path, Items }, checkIndex);
    if ('found' in stored) throw variableConflict(stored.found, checkIndex, 'add -force');
    const verb = stored.CreateIndex === stored.ModifyIndex ? 'Created' : 'Updated';
    const text = format(stored) ?? `${verb} variable "${Path}" with modify index ${stored.ModifyIndex}`;
    this.printExactly(`${text}\n`);
  }
}
