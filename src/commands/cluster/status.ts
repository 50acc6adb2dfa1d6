import { BaseCommand } from '../../cli/base-command.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { rehearsalIn } from '../../client/contexts/rehearsal.ts';
import { currentHome } from '../../client/local/home.ts';
import { agentStatus, dormancyOf, socketApi } from '../../client/local/local-cluster.ts';
import { listNodes } from '../../client/nodes/nodes.ts';
import { formatCluster, formatDormantCluster } from '../../render/cluster/cluster.ts';

export default class ClusterStatus extends BaseCommand<typeof ClusterStatus> {
  static override summary = 'Show whether the local cluster runs, and where. Starts nothing';
  static override examples = ['<%= config.bin %> cluster status', '<%= config.bin %> cluster status -json'];
  static override flags = outputFlags;

  async run(): Promise<void> {
    const home = currentHome();
    const agent = await agentStatus(home);
    if (!agent) {
      const [Status, Rehearsal] = [dormancyOf(home), rehearsalIn(home)];
      return this.wantsData
        ? this.printData({ Status, Home: home.folder, Rehearsal })
        : this.print(formatDormantCluster(Status, home.folder, Rehearsal));
    }
    const Nodes = await listNodes(socketApi(home));
    return this.wantsData
      ? this.printData({ Status: 'running', ...agent, Nodes })
      : this.print(formatCluster(agent, Nodes));
  }
}
