import { Args } from '@oclif/core';
import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { unlessInterrupted } from '../../cli/interrupt.ts';
import { chooseNode } from '../../cli/nodes/choose-node.ts';
import { drainFlags, drainMetaOf, drainSpecOf } from '../../cli/nodes/drain-flags.ts';
import { drainSeveral } from '../../cli/nodes/drain-several.ts';
import { nodesMatching } from '../../cli/nodes/node-filter.ts';
import { agrees, canAsk, confirm, nothingChanged } from '../../cli/prompt.ts';
import { readEach } from '../../client/api/read-each.ts';
import { noticedRehearsal } from '../../client/contexts/rehearsal.ts';
import { isLocalCluster } from '../../client/local/local-address.ts';
import { addNode } from '../../client/local/local-nodes.ts';
import { cancelDrain, type DrainSite, readDrainSite, startDrain, watchDrain } from '../../client/nodes/drain.ts';
import { handleOf, listNodes, namedNode, runningByNode } from '../../client/nodes/nodes.ts';
import { type DrainForecast, lacksOnlyNodes } from '../../model/explanation.ts';
import type { DrainSpec, NodeStub } from '../../model/node.ts';
import type { StringMap } from '../../model/record.ts';
import {
  formatDrainEvent,
  formatNodeChoices,
  formatSilence,
  NOWHERE_TO_GO,
  nodeLabel,
} from '../../render/nodes/drain.ts';
import { formatDrainForecast } from '../../render/nodes/drain-forecast.ts';
import { paragraphs } from '../../render/text/layout.ts';
import { systemClock } from '../../system/clock.ts';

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
    const spec = drainSpecOf(flags);
    const meta = drainMetaOf(flags);
    if (flags['dry-run']) return this.#dryRun(spec);
    const isOffer = !flags.enable && !flags.disable && !flags.monitor;
    if (isOffer && flags.yes)
      throw new UserError('-yes needs -enable or -disable, to say what it agrees to.', { code: 'invalid' });
    if (words.length > 1 || flags.filter !== undefined) return this.#several(spec);
    if (isOffer) return this.#offer(spec, meta);

    const { record: node, isExact } = await namedNode(this.api, args.node, flags.self);
    if (flags.monitor) return this.#monitor(await readDrainSite(this.api, node));
    const action = flags.enable ? 'Drain' : 'End the drain of';
    if (!isExact) await confirm(`${action} ${nodeLabel(node)} of ${this.api.endpoint.name}?`, flags);
    const site = await readDrainSite(this.api, node);
    if (flags.disable) return this.#disable(site, meta);
    if (site.isStranding)
      this.note(paragraphs(chalk.yellow(NOWHERE_TO_GO), (await isLocalCluster(flags.address)) && this.#remedy([node])));
    return this.#enable(site, spec, meta);
  }

  async #chosenNodes(): Promise<NodeStub[]> {
    const { flags, words } = this.input;
    if (flags.filter !== undefined) return nodesMatching(this.api, flags.filter, words);
    const named = await readEach(words.length > 0 ? words : [undefined], (word) =>
      namedNode(this.api, word, flags.self),
    );
    return [...new Map(named.map(({ record }) => [record.ID, record])).values()];
  }

  async #several(spec: DrainSpec): Promise<void> {
    const { flags, words } = this.input;
    const nodes = await this.#chosenNodes();
    if (!flags.enable && !flags.disable && !flags.monitor) await this.#preview(nodes, spec);
    const selection = flags.filter === undefined ? words : [['-filter', flags.filter]];
    const { api, suggest } = this;
    return drainSeveral(nodes, { api, flags, selection, suggest, print: (text) => this.print(text) });
  }

  async #dryRun(spec: DrainSpec): Promise<void> {
    const { flags } = this.input;
    const nodes = await this.#chosenNodes();
    if (flags.json) return this.printJson(await this.#forecast(nodes, spec));
    if (await this.#preview(nodes, spec)) this.print(this.#remedy(nodes));
    this.print('Nothing was changed.');
  }

  async #forecast(nodes: readonly NodeStub[], spec: DrainSpec): Promise<DrainForecast> {
    const { readDrainForecast } = await import('../../client/explain/explain.ts');
    return readDrainForecast(
      this.api,
      nodes.map(({ ID }) => ID),
      spec,
    );
  }

  /** Says whether there is stranded work that `node add` could give a place. */
  async #preview(nodes: readonly NodeStub[], spec: DrainSpec): Promise<boolean> {
    const forecast = await this.#forecast(nodes, spec);
    this.print(`${formatDrainForecast(forecast, nodes, spec, this.suggest)}\n`);
    return forecast.Stranded.some(({ Nodes }) => lacksOnlyNodes(Nodes)) && isLocalCluster(this.input.flags.address);
  }

  async #offer(spec: DrainSpec, meta: StringMap): Promise<void> {
    const { args, flags } = this.input;
    const isNamed = args.node !== undefined || flags.self;
    const node = isNamed ? (await namedNode(this.api, args.node, flags.self)).record : await this.#choose();
    if (!node) return this.#sayHow('NODE');

    const wantsNode = await this.#preview([node], spec);
    if (!canAsk()) {
      if (wantsNode) this.print(this.#remedy([node]));
      // A script that names a node expects a drain, and must not go on as if there had been one.
      if (isNamed) process.exitCode = 1;
      return this.#sayHow(handleOf(node, await listNodes(this.api)));
    }
    if (wantsNode && (await this.#offerAnotherNode(node))) await this.#preview([node], spec);
    if (!(await agrees(`Drain ${nodeLabel(node)} of ${this.api.endpoint.name}?`)))
      throw new UserError(`Node ${nodeLabel(node)} was not drained.`, { code: 'failed' });
    return this.#enable(await readDrainSite(this.api, node), spec, meta);
  }

  /** Undefined if there are several and nobody to ask. */
  async #choose(): Promise<NodeStub | undefined> {
    const nodes = await listNodes(this.api);
    if (nodes.length === 0) throw new UserError('There is no node to drain.', { code: 'not-found' });
    if (nodes.length === 1) return nodes[0];
    this.print(`${formatNodeChoices(nodes, await runningByNode(this.api))}\n`);
    return canAsk() ? chooseNode('Which node?', nodes) : undefined;
  }

  #sayHow(handle: string): void {
    const typed = this.argv.filter((word) =>
      /^--(deadline=|force$|no-deadline|ignore-system|detach|message=|meta=)/.test(word),
    );
    const command = this.suggest('node drain', ['-enable', ...typed.map((word) => word.slice(1))], handle);
    this.print(`Nothing was changed. ${chalk.cyan(`Drain it with: ${command}`)}`);
  }

  #remedy([node]: readonly NodeStub[]): string {
    const like = node && noticedRehearsal() ? ['-like', node.Name] : [];
    return chalk.cyan(`Give the work a place with: ${this.suggest('node add', like)}`);
  }

  /** Says whether one was added. */
  async #offerAnotherNode(drained: NodeStub): Promise<boolean> {
    const isWanted = await agrees('Add a node now?');
    if (isWanted === undefined) throw nothingChanged();
    if (!isWanted) return false;
    const { Name } = await addNode(this.api, {}, noticedRehearsal() && drained.ID);
    this.print(`Added ${Name}. Remove it with: ${this.suggest('node remove', Name)}\n`);
    return true;
  }

  async #enable(site: DrainSite, spec: DrainSpec, meta: StringMap): Promise<void> {
    await startDrain(this.api, site.node.ID, spec, meta);
    this.print(`Node "${site.node.ID}" drain strategy set`);
    if (this.input.flags.detach) this.#sayUndo(site);
    else await this.#watch(site, spec);
  }

  async #disable({ node, handle }: DrainSite, meta: StringMap): Promise<void> {
    await cancelDrain(this.api, node.ID, !this.input.flags['keep-ineligible'], meta);
    this.print(`Node "${node.ID}" drain strategy unset`);
    this.print(chalk.cyan(`Drain it again with: ${this.suggest('node drain', ['-enable'], handle)}`));
  }

  async #monitor(site: DrainSite): Promise<void> {
    if (site.drain) await this.#watch(site, site.drain);
    else this.print(`No drain strategy set on node ${nodeLabel(site.node)}`);
  }

  async #watch(site: DrainSite, spec: DrainSpec): Promise<void> {
    const { node, live, handle } = site;
    const watch = { nodeId: node.ID, ignoresSystemJobs: spec.IgnoreSystemJobs, before: live };
    let isUndone = false;
    try {
      const hasFinished = await unlessInterrupted(async (signal) => {
        const silence = formatSilence(node);
        if (silence) this.note(silence);
        this.print(chalk.dim('Watching. Ctrl-C stops the watching, not the drain.'));
        for await (const event of watchDrain(this.api, watch, signal)) {
          this.print(formatDrainEvent(event, node, systemClock.now()));
          isUndone = event.kind === 'canceled';
        }
      });
      if (!hasFinished)
        this.print(`\nThe drain goes on. Watch it with: ${this.suggest('node drain', ['-monitor'], handle)}`);
    } finally {
      if (isUndone) process.exitCode = 1;
      else this.#sayUndo(site);
    }
  }

  #sayUndo({ node, handle }: DrainSite): void {
    const wasIneligible = node.SchedulingEligibility === 'ineligible' && !node.Drain;
    const undo = this.suggest('node drain', ['-disable', ...(wasIneligible ? ['-keep-ineligible'] : [])], handle);
    this.print(chalk.cyan(`Undo it with: ${undo}`));
  }
}
