import { Args } from '@oclif/core';
import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { resolveNodePool } from '../../../client/lookup/resolve.ts';
import { formatNodePool } from '../../../render/nodes/node-pools.ts';

export default class NodePoolInfo extends ApiCommand<typeof NodePoolInfo> {
  static override summary = 'Show a node pool';
  static override examples = ['<%= config.bin %> node pool info default'];
  static override args = { pool: Args.string({ required: true, description: 'A name, or the start of one' }) };
  static override flags = outputFlags;

  async run(): Promise<void> {
    const { args } = this.input;
    const { record: pool } = await resolveNodePool(this.api, args.pool);
    this.show(pool, formatNodePool);
  }
}
