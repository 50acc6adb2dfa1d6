import { Flags } from '@oclif/core';
import { policyFlag } from '../../../cli/acl-command.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import type { AclRole } from '../../../model/access/acl.ts';
import { formatRole } from '../../../render/acl.ts';

export default class AclRoleCreate extends ApiCommand<typeof AclRoleCreate> {
  static override summary = 'Make a role, which is a set of policies with a name';
  static override examples = ['<%= config.bin %> acl role create -name operators -policy reader -policy drainer'];
  static override flags = {
    name: Flags.string({ required: true, summary: 'Its name' }),
    description: Flags.string({ summary: 'What it is for' }),
    policy: policyFlag,
    ...outputFlags,
  };

  async run(): Promise<void> {
    const { name, description, policy } = this.input.flags;
    const role = { Name: name, Description: description, Policies: policy?.map((Name) => ({ Name })) };
    this.show(await this.api.put<AclRole>('/v1/acl/role', role), formatRole);
  }
}
