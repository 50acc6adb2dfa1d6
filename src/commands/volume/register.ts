import { Args } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { readVolumeFile } from '../../cli/volume-file.ts';
import { changeFlags } from '../../cli/volume-flags.ts';
import { submitHostVolume } from '../../client/volumes.ts';
import { printable } from '../../render/layout.ts';

export default class VolumeRegister extends ApiCommand<typeof VolumeRegister> {
  static override summary = 'Offer a folder that exists as a host volume';
  static override description = 'The file gives its name, host_path and node_id, which may be the name of the node.';
  static override examples = ['<%= config.bin %> volume register volume.hcl'];
  static override args = { file: Args.string({ required: true, description: 'The file, or - for standard input' }) };
  static override flags = changeFlags;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { Name, ID } = await submitHostVolume(this.api, 'register', await readVolumeFile(args.file), flags);
    this.print(`Registered host volume ${printable(Name)} with ID ${ID}`);
  }
}
