import { AclCommand, tokenArg, tokenFlags } from '../../../cli/acl-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { resolveToken, roleLinks } from '../../../client/acl.ts';
import { route } from '../../../client/api/api.ts';
import type { AclToken } from '../../../model/access/acl.ts';
import { formatToken } from '../../../render/acl.ts';

export default class AclTokenUpdate extends AclCommand<typeof AclTokenUpdate> {
  static override summary = "Change a token's name, type, policies or roles";
  static override description =
    'Policies or roles that are given replace those that it had. Its secret and its expiry stay.';
  static override examples = ['<%= config.bin %> acl token update -policy reader -policy deployer ci'];
  static override args = { accessor: tokenArg };
  static override flags = { ...tokenFlags, ...outputFlags };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record: token } = await resolveToken(this.api, args.accessor);
    const roles = roleLinks(flags['role-id'], flags['role-name']);
    const kept = flags.type === 'management' ? { Policies: null, Roles: null } : token;
    const changed = {
      ...token,
      Name: flags.name ?? token.Name,
      Type: flags.type ?? token.Type,
      Policies: flags.policy ?? kept.Policies,
      Roles: roles.length > 0 ? roles : kept.Roles,
    };
    this.show(await this.api.put<AclToken>(route`/v1/acl/token/${token.AccessorID}`, changed), formatToken);
    await this.warnOfMissingPolicies(flags.policy);
  }
}
