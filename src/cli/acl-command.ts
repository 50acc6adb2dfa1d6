import { Args, type Command, Flags } from '@oclif/core';
import { missingPolicies } from '../client/acl.ts';
import { ApiCommand } from './api-command.ts';
import { repeatable } from './flags/common-inputs.ts';

export const policyFlag = Flags.string({
  ...repeatable,
  summary: 'A policy. Repeat it for several',
  helpValue: 'NAME',
});

export const tokenFlags = {
  name: Flags.string({ summary: 'A name for people, which also does for its accessor id' }),
  type: Flags.option({
    options: ['client', 'management'] as const,
    summary: 'A client token, the default, has its policies and roles. A management token may do anything',
  })(),
  policy: policyFlag,
  'role-name': Flags.string({ ...repeatable, summary: 'A role. Repeat it for several', helpValue: 'NAME' }),
  'role-id': Flags.string({ ...repeatable, summary: 'A role, by its id', helpValue: 'ID' }),
};

export const policyArg = Args.string({ required: true, description: "The policy's name" });
export const roleArg = Args.string({ required: true, description: 'A name, an id, or the start of an id' });
export const tokenArg = Args.string({ required: true, description: 'A name, an accessor id, or the start of one' });

export abstract class AclCommand<Self extends typeof Command> extends ApiCommand<Self> {
  protected async warnOfMissingPolicies(names: readonly string[] = []): Promise<void> {
    for (const missing of await missingPolicies(this.api, names)) {
      this.note(`Warning: ${missing} The token gets nothing from that name until there is one.`);
    }
  }
}
