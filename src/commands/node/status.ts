import { Flags } from '@oclif/core';
import { sortBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { optionalNodeArg } from '../../cli/flags/common-inputs.ts';
import { ListCommand, listFlags } from '../../cli/list-command.ts';
import { nodeDetails } from '../../client/allocations/details.ts';
import { readPage } from '../../client/api/pages.ts';
import { namedNode, readNode, runningByNode } from '../../client/nodes/nodes.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import { formatNodeStatus } from '../../render/nodes/node-status.ts';
import { formatNodes } from '../../render/nodes/nodes.ts';
import { systemClock } from '../../system/clock.ts';

export default class NodeStatus extends ListCommand<typeof NodeStatus> {
  static override summary = 'List the nodes, or show one with its drivers, resources and allocations';
  static override examples = [
    '<%= config.bin %> node status -os',
    '<%= config.bin %> node status node1',
    `<%= config.bin %> node status -quiet -filter 'SchedulingEligibility == "eligible"'`,
  ];
  static override args = { node: optionalNodeArg };
  static override flags = {
    ...listFlags,
    os: Flags.boolean({ summary: 'In the list, show the operating system' }),
    allocs: Flags.boolean({ summary: 'In the list, count the allocations that run' }),
    quiet: Flags.boolean({ summary: 'Print only ids', exclusive: ['json', 'template', 'verbose'] }),
    self: Flags.boolean({ summary: "Show the agent's own node" }),
    short: Flags.boolean({ summary: 'For one node, leave out events and resources' }),
    stats: Flags.boolean({ summary: 'For one node, show the use of each core and disk' }),
    verbose: Flags.boolean({ summary: 'Show whole ids, and for one node its drivers, attributes and meta' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    await (args.node === undefined && !flags.self ? this.#list() : this.#show());
  }

  async #list(): Promise<void> {
    const { os, allocs, quiet, verbose } = this.input.flags;
    const page = await readPage<NodeStub>(this.api, '/v1/nodes', this.pageRequest, { os: os || undefined });
    const running = allocs ? await runningByNode(this.api) : undefined;
    const runningCounts = running && new Map([...running].map(([id, allocations]) => [id, allocations.length]));
    this.printPage(page, (rows) => {
      if (quiet) return rows.map(({ ID }) => ID).join('\n');
      if (rows.length === 0 && this.pageRequest.filter) return 'No node matches the filter';
      return formatNodes(
        sortBy(rows, ({ Name }) => Name),
        { os, verbose, runningCounts },
      );
    });
  }

  async #show(): Promise<void> {
    const { args, flags } = this.input;
    if (Object.values(this.pageRequest).some((value) => value !== undefined)) {
      throw new UserError('-filter, -per-page and -page-token are for the list, not for one node.', {
        code: 'invalid',
      });
    }
    const { record } = await namedNode(this.api, args.node, flags.self);
    if (flags.quiet) return this.print(record.ID);
    const node = await readNode(this.api, record.ID);
    if (this.wantsData) return this.printData(node);
    const details = await nodeDetails(this.api, node, { live: !flags.short });
    this.print(formatNodeStatus(details, { ...flags, now: systemClock.now() }));
  }
}
