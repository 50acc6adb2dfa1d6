import { Args } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import type { DrainContext } from '../../cli/nodes/drain-context.ts';
import { drainFlags, drainMetaOf, drainSpecOf } from '../../cli/nodes/drain-flags.ts';
import { offerDrain } from '../../cli/nodes/drain-offer.ts';
import { drainOne } from '../../cli/nodes/drain-one.ts';
import { forecastDrain, previewDrain, strandedAdvice } from '../../cli/nodes/drain-preview.ts';
import { drainSeveral } from '../../cli/nodes/drain-several.ts';
import { chosenNodes } from '../../cli/nodes/node-filter.ts';
import type { NodeStub } from '../../model/nodes/node.ts';

export default class NodeDrain extends ApiCommand<typeof NodeDrain> {
  static override summary = 'Move the work off a node, and keep new work off it';
  static override description = 'Without -enable, -disable or -monitor, it shows what a drain would do and then asks.';
  static override examples = [
    '<%= config.bin %> node drain',
    '<%= config.bin %> node drain -dry-run node2 node3',
    '<%= config.bin %> node drain -enable -deadline 10m -m "kernel update" node2',
    `<%= config.bin %> node drain -enable -filter 'Meta.rack == "r1"'`,
    '<%= config.bin %> node drain -disable node2',
  ];
  static override args = {
    node: Args.string({ description: 'A name, an id, or the start of an id. There may be several' }),
  };
  static override strict = false;
  static override flags = drainFlags;

  async run(): Promise<void> {
    const { args, flags, words } = this.input;
    const [spec, meta] = [drainSpecOf(flags), drainMetaOf(flags)];
    const isOffer = !flags.enable && !flags.disable && !flags.monitor;
    if (isOffer && flags.yes && !flags['dry-run'])
      throw new UserError('-yes needs -enable or -disable, to say what it agrees to.', { code: 'invalid' });
    const { api, suggest } = this;
    const context: DrainContext = {
      api,
      flags,
      spec,
      meta,
      suggest,
      print: (text) => this.print(text),
      note: (text) => this.note(text),
    };
    if (flags['dry-run']) return this.#dryRun(await chosenNodes(api, words, flags), context);
    if (words.length <= 1 && flags.filter === undefined)
      return isOffer ? offerDrain(args.node, this.argv, context) : drainOne(args.node, context);

    const nodes = await chosenNodes(api, words, flags);
    if (isOffer) await previewDrain(nodes, context);
    const selection = flags.filter === undefined ? words : [['-filter', flags.filter]];
    return drainSeveral(nodes, { ...context, selection });
  }

  async #dryRun(nodes: readonly NodeStub[], context: DrainContext): Promise<void> {
    if (this.input.flags.json) return this.printJson(await forecastDrain(nodes, context));
    if (await previewDrain(nodes, context)) this.print(strandedAdvice(nodes, context));
    this.print('Nothing was changed.');
  }
}
