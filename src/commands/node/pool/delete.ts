import { Args } from '@oclif/core';
import { ApiCommand } from '../../../cli/api-command.ts';
import { route } from '../../../client/api/api.ts';

export default class NodePoolDelete extends ApiCommand<typeof NodePoolDelete> {
  static override summary = 'Delete a node pool that has no nodes and no live jobs';
  static override examples = ['<%= config.bin %> node pool delete example'];
  static override args = { pool: Args.string({ required: true, description: 'Its whole name' }) };

  async run(): Promise<void> {
    const { pool } = this.input.args;
    await this.api.delete(route`/v1/node/pool/${pool}`);
    this.print(`Successfully deleted node pool "${pool}"!`);
  }
}
