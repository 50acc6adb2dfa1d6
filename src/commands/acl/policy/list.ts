import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { listPolicies } from '../../../client/acl.ts';
import { formatPolicies } from '../../../render/acl.ts';

export default class AclPolicyList extends ApiCommand<typeof AclPolicyList> {
  static override summary = 'List the policies';
  static override description = 'A client token sees only its own.';
  static override examples = ['<%= config.bin %> acl policy list'];
  static override flags = outputFlags;

  async run(): Promise<void> {
    this.show(await listPolicies(this.api), formatPolicies);
  }
}
