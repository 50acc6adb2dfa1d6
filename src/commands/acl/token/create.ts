import { Flags } from '@oclif/core';
import { UserError } from '../../../base/errors.ts';
import { parseDuration } from '../../../base/time.ts';
import { AclCommand, tokenFlags } from '../../../cli/acl-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { roleLinks } from '../../../client/acl.ts';
import type { AclToken } from '../../../model/access/acl.ts';
import { formatToken } from '../../../render/acl.ts';

export default class AclTokenCreate extends AclCommand<typeof AclTokenCreate> {
  static override summary = 'Make a token';
  static override examples = [
    '<%= config.bin %> acl token create -name ci -policy deployer -ttl 8h',
    "<%= config.bin %> acl token create -role-name operators -t '{{ .SecretID }}'",
  ];
  static override flags = {
    ...tokenFlags,
    ttl: Flags.string({ summary: 'How long it lasts (default: for ever)', helpValue: 'DURATION' }),
    global: Flags.boolean({ summary: 'On Nomad, copy it to every region' }),
    ...outputFlags,
  };

  async run(): Promise<void> {
    const { flags } = this.input;
    const ttl = parseDuration(flags.ttl ?? '0');
    if (ttl === undefined)
      throw new UserError(`-ttl takes a duration such as 30m or 8h, not "${flags.ttl}".`, { code: 'invalid' });
    const token = await this.api.put<AclToken>('/v1/acl/token', {
      Name: flags.name,
      Type: flags.type ?? 'client',
      Global: flags.global,
      Policies: flags.policy,
      Roles: roleLinks(flags['role-id'], flags['role-name']),
      ExpirationTTL: ttl,
    });
    this.show(token, formatToken);
    await this.warnOfMissingPolicies(flags.policy);
  }
}
