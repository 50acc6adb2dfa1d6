import { existsSync } from 'node:fs';
import { Flags } from '@oclif/core';
import { BaseCommand } from '../../cli/base-command.ts';
import { confirm } from '../../cli/prompt.ts';
import { currentHome } from '../../client/home.ts';
import { bringDown, removeState } from '../../client/local-cluster.ts';

export default class ClusterDestroy extends BaseCommand<typeof ClusterDestroy> {
  static override summary = 'Stop the local cluster and delete its jobs, history, logs and data';
  static override examples = ['<%= config.bin %> cluster destroy', '<%= config.bin %> cluster destroy -yes'];
  static override flags = { yes: Flags.boolean({ summary: 'Do not ask' }) };

  async run(): Promise<void> {
    const home = currentHome();
    if (!existsSync(home.privateFolder)) return this.print(`There is no local cluster in ${home.folder}.`);
    await confirm(`Delete the local cluster in ${home.folder}, with all its jobs, logs and data?`, this.input.flags);
    await bringDown(home);
    await removeState(home);
    this.print('The local cluster is gone.');
  }
}
