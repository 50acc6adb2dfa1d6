import { Args } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { deleteNamespace } from '../../client/namespaces.ts';

export default class NamespaceDelete extends ApiCommand<typeof NamespaceDelete> {
  static override summary = 'Delete a namespace that has no live jobs, variables or volumes';
  static override description = 'The local cluster forgets its dead jobs with it.';
  static override examples = ['<%= config.bin %> namespace delete staging'];
  static override args = { name: Args.string({ required: true, description: 'Its whole name' }) };

  async run(): Promise<void> {
    const { name } = this.input.args;
    await deleteNamespace(this.api, name);
    this.print(`Successfully deleted namespace "${name}"!`);
  }
}
