import { UserError } from '../../../base/errors.ts';
import { policyArg } from '../../../cli/acl-command.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { missingPolicies, readPolicyNamed } from '../../../client/acl.ts';
import { formatPolicy } from '../../../render/acl.ts';

export default class AclPolicyInfo extends ApiCommand<typeof AclPolicyInfo> {
  static override summary = 'Show a policy and its rules';
  static override examples = ['<%= config.bin %> acl policy info reader'];
  static override args = { policy: policyArg };
  static override flags = outputFlags;

  async run(): Promise<void> {
    const { policy } = this.input.args;
    try {
      this.show(await readPolicyNamed(this.api, policy), formatPolicy);
    } catch (cause) {
      const [missing] =
        cause instanceof UserError && cause.code === 'not-found' ? await missingPolicies(this.api, [policy]) : [];
      if (!missing) throw cause;
      throw new UserError(missing, {
        code: 'not-found',
        next: `List them with: ${this.suggest('acl policy list')}`,
        cause,
      });
    }
  }
}
