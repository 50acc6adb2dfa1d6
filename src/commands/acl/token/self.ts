import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import type { AclToken } from '../../../model/access/acl.ts';
import { formatToken } from '../../../render/acl.ts';

export default class AclTokenSelf extends ApiCommand<typeof AclTokenSelf> {
  static override summary = 'Show the token in use';
  static override examples = ['<%= config.bin %> acl token self'];
  static override flags = outputFlags;

  async run(): Promise<void> {
    this.show(await this.api.get<AclToken>('/v1/acl/token/self'), formatToken);
  }
}
