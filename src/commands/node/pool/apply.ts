import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../../cli/api-command.ts';
import { poolFromHcl, poolFromJson } from '../../../cli/files/node-pool-file.ts';
import { readSourceFile } from '../../../cli/files/source-file.ts';

export default class NodePoolApply extends ApiCommand<typeof NodePoolApply> {
  static override summary = 'Make or change a node pool from a file';
  static override description = 'A node joins a pool when it is added: see "node add -pool".';
  static override examples = ['<%= config.bin %> node pool apply pool.nomad.hcl'];
  static override args = { file: Args.string({ required: true, description: 'The file, or - for standard input' }) };
  static override flags = { json: Flags.boolean({ summary: "The file is in the API's JSON" }) };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const file = await readSourceFile(args.file, 'node pool file');
    const pool = flags.json ? poolFromJson(file) : poolFromHcl(file);
    await this.api.put('/v1/node/pools', pool);
    this.print(`Successfully applied node pool "${pool.Name}"!`);
  }
}
