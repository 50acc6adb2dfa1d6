import { createReadStream } from 'node:fs';
import { Args } from '@oclif/core';
import { inspectSnapshot } from '../../../agent/snapshots/inspect.ts';
import { BaseCommand } from '../../../cli/base-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { sizeOfSnapshot } from '../../../client/snapshots.ts';
import { formatSnapshot } from '../../../render/cluster/snapshots.ts';

export default class SnapshotInspect extends BaseCommand<typeof SnapshotInspect> {
  static override summary = 'Check a snapshot of a local cluster, and show what it holds';
  static override description = 'It makes the checks that a restore would, and needs no cluster.';
  static override examples = ['<%= config.bin %> operator snapshot inspect backup.snap'];
  static override args = { file: Args.string({ required: true, description: 'The snapshot' }) };
  static override flags = outputFlags;

  async run(): Promise<void> {
    const { file } = this.input.args;
    await sizeOfSnapshot(file);
    this.show(await inspectSnapshot(createReadStream(file)), formatSnapshot);
  }
}
