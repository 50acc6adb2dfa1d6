import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { yesFlag } from '../../cli/common-inputs.ts';
import { canAsk, confirm } from '../../cli/prompt.ts';
import { assertHostType, typeFlag } from '../../cli/volume-flags.ts';
import { route } from '../../client/api.ts';
import { resolveHostVolume } from '../../client/resolve.ts';
import { printable } from '../../render/layout.ts';

export default class VolumeDelete extends ApiCommand<typeof VolumeDelete> {
  static override summary = 'Delete a host volume that nothing uses';
  static override description = 'The data of one that was created goes with it. A registered folder is left as it is.';
  static override examples = ['<%= config.bin %> volume delete data'];
  static override args = { volume: Args.string({ required: true, description: 'A name, or the start of an id' }) };
  static override flags = {
    type: typeFlag,
    force: Flags.boolean({ summary: 'On Nomad, forget it even though its node is gone' }),
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    assertHostType(flags);
    const { record, isExact } = await resolveHostVolume(this.api, args.volume);
    const losesData = record.PluginID !== '';
    const question = `Delete volume "${printable(record.Name)}" (${record.ID})${losesData ? ' and all its data' : ''}?`;
    // A script that names it exactly is not asked, as with Nomad.
    if (!isExact || (losesData && canAsk())) await confirm(question, flags);
    await this.api.delete(route`/v1/volume/host/${record.ID}`, {
      namespace: record.Namespace,
      force: flags.force || undefined,
    });
    this.print(`Successfully deleted volume "${record.ID}"!`);
  }
}
