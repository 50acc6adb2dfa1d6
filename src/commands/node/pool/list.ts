import { ListCommand, listFlags } from '../../../cli/list-command.ts';
import { readPage } from '../../../client/api/pages.ts';
import type { NodePool } from '../../../model/nodes/node-pool.ts';
import { formatNodePools } from '../../../render/nodes/node-pools.ts';

export default class NodePoolList extends ListCommand<typeof NodePoolList> {
  static override summary = 'List the node pools';
  static override examples = ['<%= config.bin %> node pool list'];
  static override flags = listFlags;

  async run(): Promise<void> {
    this.printPage(await readPage<NodePool>(this.api, '/v1/node/pools', this.pageRequest), formatNodePools);
  }
}
