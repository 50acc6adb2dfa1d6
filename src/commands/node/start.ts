import chalk from 'chalk';
import { ApiCommand } from '../../cli/api-command.ts';
import { optionalNodeArg, yesFlag } from '../../cli/flags/common-inputs.ts';
import { describeNodes, nodeFilterFlag, nodesMatching, requireNode } from '../../cli/nodes/node-filter.ts';
import { confirm } from '../../cli/prompt.ts';
import type { Api } from '../../client/api/api.ts';
import { readEach } from '../../client/api/read-each.ts';
import { asOwner, resolveLocalNode, startNode } from '../../client/local/local-nodes.ts';
import { nodeLabel } from '../../render/nodes/drain.ts';

export default class NodeStart extends ApiCommand<typeof NodeStart> {
  static override summary = 'Bring back a local node that was stopped';
  static override description =
    'It kills whatever the server gave up as lost. For an allocation that is unknown and was replaced, the reconcile setting of the disconnect block decides which of the two stays.';
  static override examples = [
    '<%= config.bin %> node start node2',
    `<%= config.bin %> node start -filter 'Status == "down"'`,
  ];
  static override args = { node: optionalNodeArg };
  static override flags = { filter: nodeFilterFlag, yes: yesFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const api = await asOwner(this.api);
    if (flags.filter !== undefined) return this.#startAll(api, flags.filter);
    const { record: node, isExact } = await resolveLocalNode(api, requireNode(api, args.node));
    const name = nodeLabel(node);
    if (!isExact) await confirm(`Start node ${name} of ${this.api.endpoint.name}?`, flags);
    await startNode(api, node.ID);
    this.print(`Node ${name} is ready.${node.Stopped ? '' : ' It was not stopped.'}`);
    if (!node.Stopped) return;
    const keepTasks = node.Stopped.KeepsTasks ? ['-keep-tasks'] : [];
    this.print(chalk.cyan(`Undo it with: ${this.suggest('node stop', keepTasks, node.Name)}`));
  }

  async #startAll(api: Api, filter: string): Promise<void> {
    const nodes = await nodesMatching(api, filter, this.input.words);
    await readEach(nodes, ({ ID }) => startNode(api, ID));
    this.print(`Ready: ${describeNodes(nodes)}.`);
  }
}
