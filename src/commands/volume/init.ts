import { Args, Flags } from '@oclif/core';
import { BaseCommand } from '../../cli/base-command.ts';
import { writeNewFile } from '../../cli/files/new-file.ts';
import { exampleVolume } from '../../cli/files/volume-examples.ts';
import { typeFlag } from '../../cli/flags/volume-flags.ts';
import { shellCommand } from '../../render/text/shell.ts';

export default class VolumeInit extends BaseCommand<typeof VolumeInit> {
  static override summary = 'Write a volume file to start from';
  static override examples = ['<%= config.bin %> volume init', '<%= config.bin %> volume init -type csi -json'];
  static override args = { file: Args.string({ description: 'The file to make (default: volume.hcl or .json)' }) };
  static override flags = { type: typeFlag, json: Flags.boolean({ summary: 'Write it as JSON' }) };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const syntax = flags.json ? 'json' : 'hcl';
    const file = args.file ?? `volume.${syntax}`;
    await writeNewFile(file, exampleVolume(flags.type ?? 'host', syntax), this.commandName);
    this.print(`Example volume specification written to ${file}`);
    this.print(`Create it with: ${shellCommand('volume', 'create', file)}`);
  }
}
