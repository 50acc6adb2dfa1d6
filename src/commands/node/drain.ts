import { Args } from '@oclif/core';
import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import { systemClock } from '../../base/system-clock.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { chooseNode } from '../../cli/choose-node.ts';
import { drainFlags, drainMetaOf, drainSpecOf } from '../../cli/drain-flags.ts';
import { unlessInterrupted } from '../../cli/interrupt.ts';
import { agrees, canAsk, confirm, nothingChanged } from '../../cli/prompt.ts';
import { cancelDrain, type DrainSite, readDrainSite, startDrain, watchDrain } from '../../client/drain.ts';
import { addNode } from '../../client/local-nodes.ts';
import { listNodes, namedNode, runningByNode } from '../../client/nodes.ts';
import type { DrainSpec, NodeStub } from '../../model/node.ts';
import type { StringMap } from '../../model/record.ts';
import {
  formatDrainEvent,
  formatDrainPreview,
  formatNodeChoices,
  NOWHERE_TO_GO,
  nodeLabel,
} from '../../render/drain.ts';

export default class NodeDrain extends ApiCommand<typeof NodeDrain> {
  static override summary = 'Move the work off a node, and keep new work off it';
  static override description = 'Without -enable, -disable or -monitor, it shows what runs on the node and then asks.';
  static override examples = [
    '<%= config.bin %> node drain',
    '<%= config.bin %> node drain -enable -deadline 10m -m "kernel update" node2',
    '<%= config.bin %> node drain -disable node2',
  ];
  static override args = { node: Args.string({ description: 'A name, an id, or the start of an id' }) };
  static override flags = drainFlags;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const spec = drainSpecOf(flags);
    const meta = drainMetaOf(flags);
    if (!flags.enable && !flags.disable && !flags.monitor) return this.#offer(spec, meta);

    const { record: node, isExact } = await namedNode(this.api, args.node, flags.self);
    if (flags.monitor) return this.#monitor(await readDrainSite(this.api, node));
    const action = flags.enable ? 'Drain' : 'End the drain of';
    if (!isExact) await confirm(`${action} ${nodeLabel(node)} of ${this.api.endpoint.name}?`, flags);
    const site = await readDrainSite(this.api, node);
    if (flags.disable) return this.#disable(site, meta);
    if (site.isStranding) this.note(this.#nowhereToGo());
    return this.#enable(site, spec, meta);
  }

  async #offer(spec: DrainSpec, meta: StringMap): Promise<void> {
    const { args, flags } = this.input;
    if (flags.yes)
      throw new UserError('-yes needs -enable or -disable, to say what it agrees to.', { code: 'invalid' });
    const isNamed = args.node !== undefined || flags.self;
    const node = isNamed ? (await namedNode(this.api, args.node, flags.self)).record : await this.#choose();
    if (!node) return this.#sayHow('NODE');

    const site = await readDrainSite(this.api, node);
    this.print(`${formatDrainPreview({ ...site, spec })}\n`);
    if (!canAsk()) {
      if (site.isStranding) this.print(`${this.#nowhereToGo()}\n`);
      // A script that names a node expects a drain, and must not go on as if there had been one.
      if (isNamed) process.exitCode = 1;
      return this.#sayHow(site.handle);
    }
    if (site.isStranding) await this.#offerAnotherNode();
    if (!(await agrees(`Drain ${nodeLabel(node)} of ${this.api.endpoint.name}?`)))
      throw new UserError(`Node ${nodeLabel(node)} was not drained.`, { code: 'failed' });
    return this.#enable(site, spec, meta);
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
    const command = this.suggest('node drain', '-enable', ...typed.map((word) => word.slice(1)), handle);
    this.print(`Nothing was changed. ${chalk.cyan(`Drain it with: ${command}`)}`);
  }

  #nowhereToGo(): string {
    const remedy = this.api.endpoint.isLocal ? `\n${chalk.cyan('Give it a place with: nomadish node add')}` : '';
    return chalk.yellow(NOWHERE_TO_GO) + remedy;
  }

  async #offerAnotherNode(): Promise<void> {
    this.print(`${this.#nowhereToGo()}\n`);
    const isWanted = this.api.endpoint.isLocal && (await agrees('Add a node now?'));
    if (isWanted === undefined) throw nothingChanged();
    if (!isWanted) return;
    const { Name } = await addNode(this.api, {});
    this.print(`Added ${Name}. Remove it with: ${this.suggest('node remove', Name)}\n`);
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
    this.print(chalk.cyan(`Drain it again with: ${this.suggest('node drain', '-enable', handle)}`));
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
        this.print(chalk.dim('Watching. Ctrl-C stops the watching, not the drain.'));
        for await (const event of watchDrain(this.api, watch, signal)) {
          this.print(formatDrainEvent(event, node, systemClock.now()));
          isUndone = event.kind === 'canceled';
        }
      });
      if (!hasFinished)
        this.print(`\nThe drain goes on. Watch it with: ${this.suggest('node drain', '-monitor', handle)}`);
    } finally {
      if (isUndone) process.exitCode = 1;
      else this.#sayUndo(site);
    }
  }

  #sayUndo({ node, handle }: DrainSite): void {
    const wasIneligible = node.SchedulingEligibility === 'ineligible' && !node.Drain;
    const undo = this.suggest('node drain', '-disable', ...(wasIneligible ? ['-keep-ineligible'] : []), handle);
    this.print(chalk.cyan(`Undo it with: ${undo}`));
  }
}
