import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { parseAssignments } from '../../cli/flags/assignments.ts';
import { repeatable, yesFlag } from '../../cli/flags/common-inputs.ts';
import { typeFlag } from '../../cli/flags/volume-flags.ts';
import { canAsk, confirm } from '../../cli/prompt.ts';
import { route } from '../../client/api/api.ts';
import { resolveVolume } from '../../client/lookup/resolve-volume.ts';
import { deleteCsiVolume } from '../../client/volumes/csi-volumes.ts';
import { printable } from '../../render/text/layout.ts';

export default class VolumeDelete extends ApiCommand<typeof VolumeDelete> {
  static override summary = 'Delete a volume that nothing uses';
  static override description =
    'Its data goes with it, but for a host volume that was registered, whose folder is left as it is.';
  static override examples = ['<%= config.bin %> volume delete data'];
  static override args = { volume: Args.string({ required: true, description: 'A name, or the start of an id' }) };
  static override flags = {
    type: typeFlag,
    force: Flags.boolean({ summary: 'On Nomad, forget a host volume even though its node is gone' }),
    secret: Flags.string({
      summary: "For a CSI volume's plugin, beside the volume's own secrets",
      helpValue: 'KEY=VALUE',
      ...repeatable,
    }),
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record, isExact } = await resolveVolume(this.api, args.volume, flags.type);
    const secrets = parseAssignments('secret', flags.secret ?? []);
    if (record.Type === 'host' && flags.secret)
      throw new UserError('-secret is only for CSI volumes.', { code: 'invalid' });
    if (record.Type === 'csi' && flags.force) {
      throw new UserError('-force is only for host volumes.', {
        code: 'invalid',
        next: `Forget a CSI volume, and leave its data, with: ${this.suggestFor(record)('volume deregister', ['-force'], record.ID)}`,
      });
    }
    const losesData = record.PluginID !== '';
    const question = `Delete volume "${printable(record.Name)}" (${record.Type === 'csi' ? 'CSI' : record.ID})${losesData ? ' and all its data' : ''} on ${this.api.endpoint.name}?`;
    // A script that names it exactly is not asked, as with Nomad.
    if (!isExact || (losesData && canAsk())) await confirm(question, flags);
    if (record.Type === 'csi') await deleteCsiVolume(this.api, record, secrets);
    else
      await this.api.delete(route`/v1/volume/host/${record.ID}`, {
        namespace: record.Namespace,
        force: flags.force || undefined,
      });
    this.print(`Successfully deleted volume "${printable(record.ID)}"!`);
  }
}
