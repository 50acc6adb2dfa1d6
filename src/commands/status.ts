import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../cli/api-command.ts';
import { outputFlags } from '../cli/flags/output-flags.ts';
import { findAnything, type Kind } from '../client/lookup/find-anything.ts';

const SHOWN_BY: Readonly<Record<Kind, string>> = {
  job: 'job:status',
  allocation: 'alloc:status',
  node: 'node:status',
  deployment: 'deployment:status',
  evaluation: 'eval:status',
  volume: 'volume:status',
  plugin: 'plugin:status',
  namespace: 'namespace:status',
  'node pool': 'node:pool:info',
};

export default class Status extends ApiCommand<typeof Status> {
  static override summary = 'List the jobs, or show whatever has this name or id';
  static override description =
    'It finds jobs, allocations, nodes, deployments, evaluations, volumes, plugins, namespaces and node pools.';
  static override examples = [
    '<%= config.bin %> status',
    '<%= config.bin %> status web',
    "<%= config.bin %> status 'web.app[1]'",
    '<%= config.bin %> status -json 8ba85cef',
  ];
  static override args = { anything: Args.string({ description: 'A name, an id, or the start of an id' }) };
  static override flags = { ...outputFlags, verbose: Flags.boolean({ summary: 'Show whole ids and more detail' }) };

  async run(): Promise<void> {
    const { anything } = this.input.args;
    if (anything === undefined) return this.handOver(SHOWN_BY.job, []);
    const { kind, word } = await findAnything(this.api, anything);
    await this.handOver(SHOWN_BY[kind], [word], { optional: ['verbose'] });
  }
}
