import { Flags } from '@oclif/core';
import { policyFlag, roleArg } from '../../../cli/acl-command.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { resolveRole } from '../../../client/acl.ts';
import { route } from '../../../client/api/api.ts';
import type { AclRole } from '../../../model/access/acl.ts';
import { formatRole } from '../../../render/acl.ts';

export default class AclRoleUpdate extends ApiCommand<typeof AclRoleUpdate> {
  static override summary = 'Change a role';
  static override examples = [
    '<%= config.bin %> acl role update -policy auditor operators',
    '<%= config.bin %> acl role update -no-merge -policy reader operators',
  ];
  static override args = { role: roleArg };
  static override flags = {
    name: Flags.string({ summary: 'A new name' }),
    description: Flags.string({ summary: 'What it is for' }),
    policy: policyFlag,
    'no-merge': Flags.boolean({ summary: 'Replace its policies and description, rather than add to them' }),
    ...outputFlags,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record: role } = await resolveRole(this.api, args.role);
    const kept = flags['no-merge'] ? { Description: '', Policies: [] } : role;
    const changed = {
      ...role,
      Name: flags.name ?? role.Name,
      Description: flags.description ?? kept.Description,
      Policies: [...kept.Policies, ...(flags.policy ?? []).map((Name) => ({ Name }))],
    };
    this.show(await this.api.put<AclRole>(route`/v1/acl/role/${role.ID}`, changed), formatRole);
  }
}
