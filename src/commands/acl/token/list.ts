import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import type { TokenStub } from '../../../model/access/acl.ts';
import { formatTokens } from '../../../render/acl.ts';
import { systemClock } from '../../../system/clock.ts';

export default class AclTokenList extends ApiCommand<typeof AclTokenList> {
  static override summary = 'List the tokens, without their secrets';
  static override examples = ['<%= config.bin %> acl token list'];
  static override flags = outputFlags;

  async run(): Promise<void> {
    const tokens = (await this.api.get<TokenStub[] | null>('/v1/acl/tokens')) ?? [];
    this.show(tokens, () => formatTokens(tokens, systemClock.now()));
  }
}
