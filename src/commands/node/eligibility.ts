import { Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { optionalNodeArg } from '../../cli/flags/common-inputs.ts';
import { namedNode, setEligibility } from '../../client/nodes/nodes.ts';

export default class NodeEligibility extends ApiCommand<typeof NodeEligibility> {
  static override summary = 'Let a node take new allocations, or stop it from taking them';
  static override description = 'What already runs there stays. To move that off too, use "node drain".';
  static override examples = [
    '<%= config.bin %> node eligibility -disable node2',
    '<%= config.bin %> node eligibility -enable node2',
  ];
  static override args = { node: optionalNodeArg };
  static override flags = {
    enable: Flags.boolean({ summary: 'Make it eligible' }),
    disable: Flags.boolean({ summary: 'Make it ineligible' }),
    self: Flags.boolean({ summary: "Act on the agent's own node" }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    if (Boolean(flags.enable) === Boolean(flags.disable)) {
      throw new UserError('Give either -enable or -disable.', { code: 'invalid' });
    }
    const { record: node } = await namedNode(this.api, args.node, flags.self);
    const eligibility = flags.enable ? 'eligible' : 'ineligible';
    await setEligibility(this.api, node.ID, eligibility);
    this.print(`Node "${node.ID}" scheduling eligibility set: ${eligibility} for scheduling`);
  }
}
