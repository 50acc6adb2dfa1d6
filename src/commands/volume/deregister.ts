import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { yesFlag } from '../../cli/flags/common-inputs.ts';
import { confirm } from '../../cli/prompt.ts';
import { route } from '../../client/api/api.ts';
import { resolveVolume } from '../../client/lookup/resolve-volume.ts';
import { FOLDER_PLUGIN } from '../../model/volumes/csi-volume.ts';
import { printable } from '../../render/text/layout.ts';

export default class VolumeDeregister extends ApiCommand<typeof VolumeDeregister> {
  static override summary = 'Forget a CSI volume that nothing uses, and keep its data';
  static override examples = ['<%= config.bin %> volume deregister postgres'];
  static override args = { volume: Args.string({ required: true, description: 'An id, or the start of one' }) };
  static override flags = {
    force: Flags.boolean({ summary: 'Drop the claims of allocations that have ended, and leave it attached' }),
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record, isExact } = await resolveVolume(this.api, args.volume, 'csi');
    if (!isExact) await confirm(`Deregister volume "${printable(record.ID)}" on ${this.api.endpoint.name}?`, flags);
    await this.api.delete(route`/v1/volume/csi/${record.ID}`, {
      namespace: record.Namespace,
      force: flags.force || undefined,
    });
    this.print(`Successfully deregistered volume "${printable(record.ID)}"!`);
    if (record.Type === 'csi' && record.PluginID === FOLDER_PLUGIN)
      this.print(`Whatever it holds stays in ${printable(record.ExternalID)}`);
  }
}
