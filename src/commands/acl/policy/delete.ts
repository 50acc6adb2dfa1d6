import { policyArg } from '../../../cli/acl-command.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { missingPolicies } from '../../../client/acl.ts';
import { route } from '../../../client/api/api.ts';

export default class AclPolicyDelete extends ApiCommand<typeof AclPolicyDelete> {
  static override summary = 'Delete a policy';
  static override description = 'Tokens and roles that name it keep their other rights.';
  static override examples = ['<%= config.bin %> acl policy delete reader'];
  static override args = { policy: policyArg };

  async run(): Promise<void> {
    const { policy } = this.input.args;
    const [missing] = await missingPolicies(this.api, [policy]);
    await this.api.delete(route`/v1/acl/policy/${policy}`);
    this.print(missing ? `Nothing was deleted. ${missing}` : `Successfully deleted ${policy} policy!`);
  }
}
