import { existsSync } from 'node:fs';
import { Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { BaseCommand } from '../../cli/base-command.ts';
import { yesFlag } from '../../cli/flags/common-inputs.ts';
import { assertNoOtherHomeIsCurrent } from '../../cli/other-home.ts';
import { confirm } from '../../cli/prompt.ts';
import { currentHome } from '../../client/local/home.ts';
import { bringDown, mountInTheWay, removeState, socketApi } from '../../client/local/local-cluster.ts';
import { isListening } from '../../client/local/start-agent.ts';
import { attachedVolumes } from '../../client/volumes/plugin-dependants.ts';
import { formatAttachedVolumes } from '../../render/volumes/storage-advice.ts';

export default class ClusterDestroy extends BaseCommand<typeof ClusterDestroy> {
  static override summary = 'Stop the local cluster and delete its jobs, history, logs and data';
  static override examples = ['<%= config.bin %> cluster destroy', '<%= config.bin %> cluster destroy -yes'];
  static override flags = {
    force: Flags.boolean({ summary: 'Delete it even if its tasks cannot be stopped, as when its state is damaged' }),
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const home = currentHome();
    assertNoOtherHomeIsCurrent(home);
    if (!existsSync(home.privateFolder)) return this.print(`There is no local cluster in ${home.folder}.`);
    const attached = (await isListening(home)) ? await attachedVolumes(socketApi(home)) : [];
    if (attached.length > 0) this.note(formatAttachedVolumes(attached));
    await confirm(`Delete the local cluster in ${home.folder}, with all its jobs, logs and data?`, this.input.flags);
    await bringDown(home).catch((error: unknown) => this.#overlook(error, mountInTheWay(home)));
    await removeState(home);
    this.print('The local cluster is gone.');
  }

  #overlook(error: unknown, mount: UserError | undefined): void {
    if (!(error instanceof UserError)) throw error;
    if (mount) throw new UserError(error.message, { ...error, next: `${mount.message}\n${mount.next}` });
    if (!this.input.flags.force) {
      throw new UserError(error.message, {
        ...error,
        next: 'Nothing was deleted. To delete it and leave any tasks running, add -force.',
      });
    }
    this.note(`${error.message} Any tasks that still run are left running.`);
  }
}
