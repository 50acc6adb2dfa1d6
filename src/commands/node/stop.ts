import { Flags } from '@oclif/core';
import chalk from 'chalk';
import { ApiCommand } from '../../cli/api-command.ts';
import { nodeArg, yesFlag } from '../../cli/common-inputs.ts';
import { confirm } from '../../cli/prompt.ts';
import { asOwner, resolveLocalNode, stopNode } from '../../client/local-nodes.ts';
import { nodeLabel } from '../../render/drain.ts';

export default class NodeStop extends ApiCommand<typeof NodeStop> {
  static override summary = 'Take a local node down, to rehearse losing it';
  static override description =
    'As when a machine loses power, its tasks are killed without warning. Its allocations are lost and replaced, or are unknown if their group has a disconnect block with lost_after. It stays down until "node start".';
  static override examples = ['<%= config.bin %> node stop node2', '<%= config.bin %> node stop -keep-tasks node2'];
  static override args = { node: nodeArg };
  static override flags = {
    'keep-tasks': Flags.boolean({ summary: 'Leave its tasks running, as when the network is cut' }),
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const api = await asOwner(this.api);
    const { record: node, isExact } = await resolveLocalNode(api, args.node);
    const name = nodeLabel(node);
    if (!isExact) await confirm(`Stop node ${name}?`, flags);
    const { Stopped } = await stopNode(api, node.ID, { KeepsTasks: Boolean(flags['keep-tasks']) });
    this.print(
      Stopped?.KeepsTasks
        ? `Node ${name} is cut off. Its tasks run on.`
        : `Node ${name} is stopped, and so are its tasks.`,
    );
    this.print(chalk.cyan(`Undo it with: ${this.suggest('node start', node.Name)}`));
  }
}
