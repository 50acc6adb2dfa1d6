import { Args } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { resolveNamespace } from '../../client/namespaces.ts';

export default class NamespaceInspect extends ApiCommand<typeof NamespaceInspect> {
  static override summary = 'Print a namespace as the JSON that "namespace apply -json" takes';
  static override examples = ['<%= config.bin %> namespace inspect default'];
  static override args = { name: Args.string({ required: true, description: 'A name, or the start of one' }) };
  static override flags = outputFlags;

  protected override readonly printsJson = true;

  async run(): Promise<void> {
    this.printData(await resolveNamespace(this.api, this.input.args.name));
  }
}
