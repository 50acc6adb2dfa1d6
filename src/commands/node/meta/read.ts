import { Flags } from '@oclif/core';
import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { readNodeMeta } from '../../../client/nodes/node-meta.ts';
import { formatNodeMeta } from '../../../render/nodes/node-meta.ts';

export default class NodeMetaRead extends ApiCommand<typeof NodeMetaRead> {
  static override summary = "Show a node's meta, and where each key comes from";
  static override examples = ['<%= config.bin %> node meta read -node-id node2'];
  static override flags = {
    'node-id': Flags.string({ helpValue: 'NODE', summary: "A name or an id (default: the agent's own node)" }),
    ...outputFlags,
  };

  async run(): Promise<void> {
    const { flags } = this.input;
    const meta = await readNodeMeta(this.api, flags['node-id']);
    this.show(meta, formatNodeMeta);
  }
}
