import { Args } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { readVolumeFile } from '../../cli/files/volume-file.ts';
import { changeFlags } from '../../cli/flags/volume-flags.ts';
import { submitCsiVolume } from '../../client/volumes/csi-volumes.ts';
import { submitHostVolume } from '../../client/volumes/volumes.ts';
import { printable } from '../../render/text/layout.ts';
import { formatVolumeWarnings } from '../../render/volumes/csi-volumes.ts';

export default class VolumeRegister extends ApiCommand<typeof VolumeRegister> {
  static override summary = 'Offer storage that exists as a host or CSI volume';
  static override description =
    "A host volume's file gives its host_path and node_id, which may be the name of the node. A CSI volume's gives its plugin_id and external_id.";
  static override examples = ['<%= config.bin %> volume register volume.hcl'];
  static override args = { file: Args.string({ required: true, description: 'The file, or - for standard input' }) };
  static override flags = changeFlags;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { type, spec } = await readVolumeFile(args.file);
    if (type === 'host') {
      const { Name, ID } = await submitHostVolume(this.api, 'register', spec, flags);
      return this.print(`Registered host volume ${printable(Name)} with ID ${ID}`);
    }
    const { Warnings } = await submitCsiVolume(this.api, 'register', spec, flags);
    if (Warnings) this.note(formatVolumeWarnings(Warnings));
    this.print(`Volume "${printable(spec.ID)}" registered`);
  }
}
