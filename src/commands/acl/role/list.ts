import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { listRoles } from '../../../client/acl.ts';
import { formatRoles } from '../../../render/acl.ts';

export default class AclRoleList extends ApiCommand<typeof AclRoleList> {
  static override summary = 'List the roles';
  static override description = 'A client token sees only its own.';
  static override examples = ['<%= config.bin %> acl role list'];
  static override flags = outputFlags;

  async run(): Promise<void> {
    this.show(await listRoles(this.api), formatRoles);
  }
}
