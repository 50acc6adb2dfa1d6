import { tokenArg } from '../../../cli/acl-command.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { resolveToken } from '../../../client/acl.ts';
import { formatToken } from '../../../render/acl.ts';

export default class AclTokenInfo extends ApiCommand<typeof AclTokenInfo> {
  static override summary = 'Show a token and its secret';
  static override examples = ['<%= config.bin %> acl token info ci'];
  static override args = { accessor: tokenArg };
  static override flags = outputFlags;

  async run(): Promise<void> {
    this.show((await resolveToken(this.api, this.input.args.accessor)).record, formatToken);
  }
}
