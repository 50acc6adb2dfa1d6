import { Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import type { Collected } from '../../model/cluster/collection.ts';
import { formatCollected } from '../../render/cluster/collection.ts';

export default class SystemGc extends ApiCommand<typeof SystemGc> {
  static override summary = 'Remove all history that has ended, with its logs, however young it is';
  static override description =
    'That is: stopped and finished jobs, old allocations, evaluations and deployments, and nodes that are down.';
  static override examples = ['<%= config.bin %> system gc'];
  static override flags = {
    json: Flags.boolean({ summary: 'Print the counts as JSON (null from Nomad, which gives none)' }),
  };

  async run(): Promise<void> {
    const collected = await this.api.put<Collected | null>('/v1/system/gc', {});
    if (this.input.flags.json) this.printJson(collected);
    else this.print(formatCollected(collected));
  }
}
