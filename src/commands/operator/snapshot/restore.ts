import { createReadStream } from 'node:fs';
import { Args } from '@oclif/core';
import { UserError } from '../../../base/errors.ts';
import { ApiCommand } from '../../../cli/api-command.ts';
import { yesFlag } from '../../../cli/flags/common-inputs.ts';
import { confirm } from '../../../cli/prompt.ts';
import { clusterCommand } from '../../../client/api/endpoint.ts';
import { currentHome, isOrdinary, prepareHome } from '../../../client/local/home.ts';
import { dormancyOf } from '../../../client/local/local-cluster.ts';
import { startAgent } from '../../../client/local/start-agent.ts';
import { sizeOfSnapshot, uploadSnapshot } from '../../../client/snapshots.ts';
import type { Home } from '../../../model/cluster/home.ts';
import type { Restored, SnapshotSummary } from '../../../model/cluster/snapshot.ts';
import { formatRestored } from '../../../render/cluster/snapshots.ts';

export default class SnapshotRestore extends ApiCommand<typeof SnapshotRestore> {
  static override summary = "Replace a cluster's state and keys with those of a snapshot";
  static override description =
    'Tasks that the snapshot does not know are stopped, and its jobs run. A local cluster keeps the state that is replaced, and needs no agent that can start.';
  static override examples = ['<%= config.bin %> operator snapshot restore backup.snap'];
  static override args = { file: Args.string({ required: true, description: 'The snapshot' }) };
  static override flags = { yes: yesFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const home = this.target.address ? undefined : currentHome(this.target.home);
    const cluster = home ? `the local cluster in ${home.folder}` : this.api.endpoint.name;
    await sizeOfSnapshot(args.file);
    await confirm(`Replace all the state of ${cluster} with ${args.file}, and run the jobs in it?`, flags);

    const restored = home && (await restoreWithoutAgent(home, args.file));
    this.print(formatRestored(restored ?? (await uploadSnapshot(this.api, args.file))));
    if (!(home && restored)) return;
    if (dormancyOf(home) !== 'down') await startAgent(home);
    else
      this.note(`The cluster is still down. Start it with: ${clusterCommand({ otherHome: this.target.home }, 'up')}`);
  }
}

/** Undefined if an agent has the home. */
async function restoreWithoutAgent(home: Home, file: string): Promise<Restored | undefined> {
  const { restoreUnattended } = await import('../../../agent/snapshots/accept.ts');
  const assertFits = ({ Rehearsal }: SnapshotSummary): void => {
    if (!(Rehearsal && isOrdinary(home))) return;
    throw new UserError('The snapshot is of a rehearsal, which needs a home of its own.', {
      code: 'invalid',
      next: 'Set NOMADISH_HOME to a new folder, and restore it there.',
    });
  };
  prepareHome(home);
  return restoreUnattended(home, () => createReadStream(file), assertFits);
}
