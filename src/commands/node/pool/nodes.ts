import { Args, Flags } from '@oclif/core';
import { sortBy } from '../../../base/collections.ts';
import { ListCommand, listFlags } from '../../../cli/list-command.ts';
import { route } from '../../../client/api/api.ts';
import { readPage } from '../../../client/api/pages.ts';
import { resolveNodePool } from '../../../client/lookup/resolve.ts';
import type { NodeStub } from '../../../model/nodes/node.ts';
import { formatNodes } from '../../../render/nodes/nodes.ts';

export default class NodePoolNodes extends ListCommand<typeof NodePoolNodes> {
  static override summary = 'List the nodes of a pool';
  static override examples = ['<%= config.bin %> node pool nodes default'];
  static override args = { pool: Args.string({ required: true, description: 'A name, or the start of one' }) };
  static override flags = { ...listFlags, verbose: Flags.boolean({ summary: 'Show whole ids, and addresses' }) };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record: pool } = await resolveNodePool(this.api, args.pool);
    const page = await readPage<NodeStub>(this.api, route`/v1/node/pool/${pool.Name}/nodes`, this.pageRequest);
    this.printPage(page, (rows) => {
      const nodes = sortBy(rows, ({ Name }) => Name);
      return nodes.length > 0 ? formatNodes(nodes, flags) : 'No nodes';
    });
  }
}
