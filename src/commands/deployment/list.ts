import { verboseFlag } from '../../cli/flags/common-inputs.ts';
import { ListCommand, listFlags } from '../../cli/list-command.ts';
import { readPage } from '../../client/api/pages.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import { formatDeployments } from '../../render/jobs/deployments.ts';

export default class DeploymentList extends ListCommand<typeof DeploymentList> {
  static override summary = 'List the deployments, newest first';
  static override examples = [
    '<%= config.bin %> deployment list',
    `<%= config.bin %> deployment list -filter 'Status == "running"'`,
  ];
  static override flags = { ...listFlags, verbose: verboseFlag };

  async run(): Promise<void> {
    const page = await readPage<Deployment>(this.api, '/v1/deployments', this.pageRequest, { reverse: true });
    this.printPage(page, (rows) =>
      formatDeployments(rows, { ...this.input.flags, withNamespace: this.api.spansNamespaces }),
    );
  }
}
