import { Flags } from '@oclif/core';
import { BaseCommand } from '../../cli/base-command.ts';
import { portFlag } from '../../cli/flags/port-flag.ts';
import { currentHome } from '../../client/local/home.ts';
import { bringUp, socketApi } from '../../client/local/local-cluster.ts';
import { ensureAgentIsCurrent } from '../../client/local/successor.ts';
import { listNodes } from '../../client/nodes/nodes.ts';
import { MOST_LOCAL_NODES } from '../../model/nodes/local-node.ts';
import { formatCluster } from '../../render/cluster/cluster.ts';

export default class ClusterUp extends BaseCommand<typeof ClusterUp> {
  static override summary = 'Start the local cluster, and the jobs that it had';
  static override description =
    'Returns when every node is ready, but those that "node stop" took down. On a running cluster it only adds nodes or moves the port.';
  static override examples = ['<%= config.bin %> cluster up', '<%= config.bin %> cluster up -nodes 3 -port 5646'];
  static override flags = {
    nodes: Flags.integer({ min: 1, max: MOST_LOCAL_NODES, summary: 'Have at least this many nodes' }),
    port: portFlag,
  };

  async run(): Promise<void> {
    const home = currentHome();
    await ensureAgentIsCurrent(home, (text) => this.note(text));
    const status = await bringUp(home, this.input.flags);
    this.print(formatCluster(status, await listNodes(socketApi(home))));
  }
}
