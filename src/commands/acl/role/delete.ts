import { roleArg } from '../../../cli/acl-command.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { yesFlag } from '../../../cli/flags/common-inputs.ts';
import { confirm } from '../../../cli/prompt.ts';
import { resolveRole } from '../../../client/acl.ts';
import { route } from '../../../client/api/api.ts';
import { printable } from '../../../render/text/layout.ts';

export default class AclRoleDelete extends ApiCommand<typeof AclRoleDelete> {
  static override summary = 'Delete a role';
  static override description = 'Tokens that have it keep their other rights.';
  static override examples = ['<%= config.bin %> acl role delete operators'];
  static override args = { role: roleArg };
  static override flags = { yes: yesFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record: role, isExact } = await resolveRole(this.api, args.role);
    if (!isExact)
      await confirm(`Delete role "${printable(role.Name)}" (${role.ID}) of ${this.api.endpoint.name}?`, flags);
    await this.api.delete(route`/v1/acl/role/${role.ID}`);
    this.print(`ACL role ${role.ID} successfully deleted`);
  }
}
