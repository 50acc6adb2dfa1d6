import { Flags } from '@oclif/core';
import { roleArg } from '../../../cli/acl-command.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { resolveRole } from '../../../client/acl.ts';
import { formatRole } from '../../../render/acl.ts';

export default class AclRoleInfo extends ApiCommand<typeof AclRoleInfo> {
  static override summary = 'Show a role';
  static override examples = ['<%= config.bin %> acl role info operators'];
  static override args = { role: roleArg };
  static override flags = {
    'by-name': Flags.boolean({ summary: 'Accepted as in Nomad. A name works without it' }),
    ...outputFlags,
  };

  async run(): Promise<void> {
    this.show((await resolveRole(this.api, this.input.args.role)).record, formatRole);
  }
}
