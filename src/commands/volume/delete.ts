import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { yesFlag } from '../../cli/common-inputs.ts';
import { canAsk, confirm } from '../../cli/prompt.ts';
import { typeFlag } from '../../cli/volume-flags.ts';
import { route } from '../../client/api.ts';
import { resolveVolume } from '../../client/resolve-volume.ts';
import { printable } from '../../render/layout.ts';

export default class VolumeDelete extends ApiCommand<typeof VolumeDelete> {
  static override summary = 'Delete a volume that nothing uses';
  static override description =
    'Its data goes with it, but for a host volume that was registered, whose folder is left as it is.';
  static override examples = ['<%= config.bin %> volume delete data'];
  static override args = { volume: Args.string({ required: true, description: 'A name, or the start of an id' }) };
  static override flags = {
    type: typeFlag,
    force: Flags.boolean({ summary: 'On Nomad, forget it even though its node is gone' }),
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record, isExact } = await resolveVolume(this.api, args.volume, flags.type);
    const losesData = record.PluginID !== '';
    const question = `Delete volume "${printable(record.Name)}" (${record.Type === 'csi' ? 'CSI' : record.ID})${losesData ? ' and all its data' : ''}?`;
    // A script that names it exactly is not asked, as with Nomad.
    if (!isExact || (losesData && canAsk())) await confirm(question, flags);
    const path =
      record.Type === 'csi' ? route`/v1/volume/csi/${record.ID}/delete` : route`/v1/volume/host/${record.ID}`;
    await this.api.delete(path, {
      namespace: record.Namespace,
      force: flags.force || undefined,
    });
    this.print(`Successfully deleted volume "${printable(record.ID)}"!`);
  }
}
