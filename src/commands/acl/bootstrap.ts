import { Args } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { readSourceFile } from '../../cli/files/source-file.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import type { AclToken } from '../../model/access/acl.ts';
import { formatToken } from '../../render/acl.ts';

export default class AclBootstrap extends ApiCommand<typeof AclBootstrap> {
  static override summary = 'Make the first management token of a new Nomad cluster';
  static override description = 'The local cluster makes its own at the first start, and "cluster env" prints it.';
  static override examples = ['<%= config.bin %> acl bootstrap'];
  static override args = {
    file: Args.string({ description: 'A file with the secret to use, or - for standard input' }),
  };
  static override flags = outputFlags;

  async run(): Promise<void> {
    const { file } = this.input.args;
    const BootstrapSecret = file && (await readSourceFile(file, 'token file')).text.trim();
    this.show(await this.api.put<AclToken>('/v1/acl/bootstrap', { BootstrapSecret }), formatToken);
  }
}
