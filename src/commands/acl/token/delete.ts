import { tokenArg } from '../../../cli/acl-command.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { yesFlag } from '../../../cli/flags/common-inputs.ts';
import { confirm } from '../../../cli/prompt.ts';
import { resolveToken } from '../../../client/acl.ts';
import { route } from '../../../client/api/api.ts';
import { printable } from '../../../render/text/layout.ts';

export default class AclTokenDelete extends ApiCommand<typeof AclTokenDelete> {
  static override summary = 'Revoke a token';
  static override examples = ['<%= config.bin %> acl token delete ci'];
  static override args = { accessor: tokenArg };
  static override flags = { yes: yesFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record: token, isExact } = await resolveToken(this.api, args.accessor);
    if (!isExact)
      await confirm(
        `Delete token "${printable(token.Name)}" (${token.AccessorID}) of ${this.api.endpoint.name}?`,
        flags,
      );
    await this.api.delete(route`/v1/acl/token/${token.AccessorID}`);
    this.print(`Successfully deleted token ${token.AccessorID}!`);
  }
}
