import { Flags } from '@oclif/core';
import chalk from 'chalk';
import { ApiCommand } from '../../cli/api-command.ts';
import { optionalNodeArg, yesFlag } from '../../cli/flags/common-inputs.ts';
import { describeNodes, nodeFilterFlag, nodesMatching, requireNode } from '../../cli/nodes/node-filter.ts';
import { confirm } from '../../cli/prompt.ts';
import type { Api } from '../../client/api/api.ts';
import { asOwner, resolveLocalNode, stopNode } from '../../client/local/local-nodes.ts';
import { nodeLabel } from '../../render/nodes/drain.ts';

export default class NodeStop extends ApiCommand<typeof NodeStop> {
  static override summary = 'Take a local node down, to rehearse losing it';
  static override description =
    'As when a machine loses power, its tasks are killed without warning. Its allocations are lost and replaced, or are unknown if their group has a disconnect block with lost_after. It stays down until "node start".';
  static override examples = [
    '<%= config.bin %> node stop node2',
    '<%= config.bin %> node stop -keep-tasks node2',
    `<%= config.bin %> node stop -filter 'Meta.rack == "r1"'`,
  ];
  static override args = { node: optionalNodeArg };
  static override flags = {
    'keep-tasks': Flags.boolean({ summary: 'Leave its tasks running, as when the network is cut' }),
    filter: nodeFilterFlag,
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const api = await asOwner(this.api);
    if (flags.filter !== undefined) return this.#stopAll(api, flags.filter);
    const { record: node, isExact } = await resolveLocalNode(api, requireNode(api, args.node));
    const name = nodeLabel(node);
    if (!isExact) await confirm(`Stop node ${name} of ${this.api.endpoint.name}?`, flags);
    const { Stopped } = await stopNode(api, node.ID, { KeepsTasks: Boolean(flags['keep-tasks']) });
    this.print(
      Stopped?.KeepsTasks
        ? `Node ${name} is cut off. Its tasks run on.`
        : `Node ${name} is stopped, and so are its tasks.`,
    );
    this.print(chalk.cyan(`Undo it with: ${this.suggest('node start', node.Name)}`));
  }

  async #stopAll(api: Api, filter: string): Promise<void> {
    const { flags, words } = this.input;
    const nodes = await nodesMatching(api, filter, words);
    await confirm(`Stop ${describeNodes(nodes)} of ${this.api.endpoint.name}?`, flags);
    const KeepsTasks = Boolean(flags['keep-tasks']);
    // Together, as when a rack loses its power.
    await Promise.all(nodes.map(({ ID }) => stopNode(api, ID, { KeepsTasks })));
    this.print(`${KeepsTasks ? 'Cut off' : 'Stopped'} ${describeNodes(nodes)}.`);
    this.print(chalk.cyan(`Undo it with: ${this.suggest('node start', ['-filter', filter])}`));
  }
}
