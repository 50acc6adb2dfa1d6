import { Args } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { resolveNamespace } from '../../client/namespaces.ts';
import { formatNamespace } from '../../render/namespaces.ts';

export default class NamespaceStatus extends ApiCommand<typeof NamespaceStatus> {
  static override summary = 'Show a namespace, and what its jobs may use';
  static override examples = ['<%= config.bin %> namespace status default'];
  static override args = { name: Args.string({ required: true, description: 'A name, or the start of one' }) };
  static override flags = outputFlags;

  async run(): Promise<void> {
    this.show(await resolveNamespace(this.api, this.input.args.name), formatNamespace);
  }
}
