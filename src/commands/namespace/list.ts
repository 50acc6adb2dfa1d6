import { ApiCommand } from '../../cli/api-command.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { listNamespaces } from '../../client/namespaces.ts';
import { formatNamespaces } from '../../render/namespaces.ts';

export default class NamespaceList extends ApiCommand<typeof NamespaceList> {
  static override summary = 'List the namespaces';
  static override description = 'A client token sees those in which it may do something.';
  static override examples = ['<%= config.bin %> namespace list'];
  static override flags = outputFlags;

  async run(): Promise<void> {
    this.show(await listNamespaces(this.api), formatNamespaces);
  }
}
