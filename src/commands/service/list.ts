import { ListCommand, listFlags } from '../../cli/list-command.ts';
import { listServices } from '../../client/services.ts';
import { formatServiceList } from '../../render/services.ts';

export default class ServiceList extends ListCommand<typeof ServiceList> {
  static override summary = 'List the services in the catalog';
  static override description = 'A filter keeps the services that have an instance which it matches.';
  static override examples = [
    '<%= config.bin %> service list',
    `<%= config.bin %> service list -filter 'JobID == "web"'`,
  ];
  static override flags = listFlags;

  async run(): Promise<void> {
    const withNamespace = this.api.spansNamespaces;
    this.printPage(await listServices(this.api, this.pageRequest), (rows) =>
      formatServiceList(rows, { withNamespace }),
    );
  }
}
