import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { purgeVariable, tidyPath } from '../../client/variables.ts';
import { oneNamespace } from '../../model/access/namespace.ts';
import { variableConflict } from '../../render/variables.ts';

export default class VarPurge extends ApiCommand<typeof VarPurge> {
  static override summary = 'Delete a variable for good';
  static override examples = ['<%= config.bin %> var purge nomad/jobs/web'];
  static override args = { path: Args.string({ required: true, description: "The variable's path" }) };
  static override flags = {
    'check-index': Flags.integer({ min: 0, summary: 'Delete it only if it is at this index', helpValue: 'INDEX' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const key = { Namespace: oneNamespace(flags.namespace, 'A variable'), Path: tidyPath(args.path) };
    const conflict = await purgeVariable(this.api, key, flags['check-index']);
    if (conflict) throw variableConflict(conflict.found, flags['check-index'], 'leave out -check-index');
    this.print(`Successfully purged variable "${key.Path}"!`);
  }
}
