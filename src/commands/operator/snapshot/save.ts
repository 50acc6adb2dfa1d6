import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../../cli/api-command.ts';
import { unlessInterrupted } from '../../../cli/interrupt.ts';
import { downloadSnapshot } from '../../../client/snapshots.ts';

export default class SnapshotSave extends ApiCommand<typeof SnapshotSave> {
  static override summary = "Back up a running cluster's state and keys to a file";
  static override description =
    "It needs a management token. The file opens every variable and holds every token, so keep it as you would them. It has neither volumes' data nor logs.";
  static override examples = ['<%= config.bin %> operator snapshot save backup.snap'];
  static override args = { file: Args.string({ description: 'Where to write it (default: a name with the date)' }) };
  static override flags = {
    stale: Flags.boolean({ summary: "Let any of Nomad's servers answer, even with no leader" }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const file = args.file ?? datedName(new Date());
    await unlessInterrupted(async (signal) => {
      await downloadSnapshot(this.api, file, { stale: flags.stale, signal });
      this.print(`State file written to ${file}`);
    });
  }
}

const datedName = (now: Date): string =>
  `nomad-state-${now.toISOString().slice(0, 10).replaceAll('-', '')}-${Math.floor(now.getTime() / 1000)}.snap`;
