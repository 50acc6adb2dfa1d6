import { Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { listMembers } from '../../client/members.ts';
import { formatMembers } from '../../render/cluster/members.ts';

export default class ServerMembers extends ApiCommand<typeof ServerMembers> {
  static override summary = 'List the servers, and show which one leads';
  static override examples = ['<%= config.bin %> server members'];
  static override flags = {
    verbose: Flags.boolean({ summary: 'Also show their tags' }),
    ...outputFlags,
  };

  async run(): Promise<void> {
    const { flags } = this.input;
    const members = await listMembers(this.api);
    this.show(members, () => formatMembers(members, flags));
  }
}
