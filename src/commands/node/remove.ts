import { plural } from '../../base/words.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { nodeArg, yesFlag } from '../../cli/flags/common-inputs.ts';
import { confirm } from '../../cli/prompt.ts';
import { route } from '../../client/api/api.ts';
import { asOwner, removeNode, resolveLocalNode } from '../../client/local/local-nodes.ts';
import { type Allocation, hasEnded } from '../../model/allocations/allocation.ts';
import { formatAbandoned } from '../../render/allocations/stuck.ts';
import { nodeLabel } from '../../render/nodes/drain.ts';

export default class NodeRemove extends ApiCommand<typeof NodeRemove> {
  static override summary = 'Remove a node from the local cluster';
  static override description =
    'Its allocations stop together and are placed elsewhere. To move them one by one, drain it first.';
  static override examples = ['<%= config.bin %> node remove node2'];
  static override args = { node: nodeArg };
  static override flags = { yes: yesFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const api = await asOwner(this.api);
    const { record: node, isExact } = await resolveLocalNode(api, args.node);
    const running = (await api.get<Allocation[]>(route`/v1/node/${node.ID}/allocations`)).filter(
      (each) => !hasEnded(each),
    );
    const name = nodeLabel(node);
    if (running.length > 0)
      await confirm(
        `Remove node ${name} from ${this.api.endpoint.name} and stop its ${plural(running.length, 'allocation')}?`,
        flags,
      );
    else if (!isExact) await confirm(`Remove node ${name} from ${this.api.endpoint.name}?`, flags);
    const stuck = await removeNode(api, node.ID);
    this.print(`Node ${name} is removed.`);
    if (stuck.length > 0) this.note(formatAbandoned(stuck));
  }
}
