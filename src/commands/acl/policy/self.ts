import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import type { AclToken, PolicyStub } from '../../../model/access/acl.ts';
import { formatPolicies } from '../../../render/acl.ts';

export default class AclPolicySelf extends ApiCommand<typeof AclPolicySelf> {
  static override summary = 'List the policies of the token or task that asks';
  static override examples = ['<%= config.bin %> acl policy self'];
  static override flags = outputFlags;

  async run(): Promise<void> {
    const policies = (await this.api.get<PolicyStub[] | null>('/v1/acl/policy/self')) ?? [];
    // A task's identity is not a token, so it has no record to read.
    const token = await this.api.get<AclToken>('/v1/acl/token/self').catch(() => undefined);
    if (token?.Type !== 'management') return this.show(policies, formatPolicies);
    this.show([], () => 'This is a management token. It may do anything, and has no policies.');
  }
}
