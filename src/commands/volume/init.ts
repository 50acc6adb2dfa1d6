import { Args, Flags } from '@oclif/core';
import { BaseCommand } from '../../cli/base-command.ts';
import { writeNewFile } from '../../cli/new-file.ts';
import { csiIsUnsupported, typeFlag } from '../../cli/volume-flags.ts';
import { shellCommand } from '../../render/shell.ts';

const HCL = `# A group asks for it with a volume block that says: type = "host", source = "data"
type      = "host"
name      = "data"
plugin_id = "mkdir"

# A group that writes needs the first of these, and one that says read_only the second.
capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}

capability {
  access_mode     = "single-node-reader-only"
  attachment_mode = "file-system"
}

# Of the folder. If a task runs as another user, give it a uid and a gid too.
parameters {
  mode = "0755"
}
`;

const AS_JSON = {
  type: 'host',
  name: 'data',
  plugin_id: 'mkdir',
  capability: ['single-node-writer', 'single-node-reader-only'].map((access_mode) => ({
    access_mode,
    attachment_mode: 'file-system',
  })),
  parameters: { mode: '0755' },
};

export default class VolumeInit extends BaseCommand<typeof VolumeInit> {
  static override summary = 'Write a volume file to start from';
  static override examples = ['<%= config.bin %> volume init', '<%= config.bin %> volume init -json'];
  static override args = { file: Args.string({ description: 'The file to make (default: volume.hcl or .json)' }) };
  static override flags = { type: typeFlag, json: Flags.boolean({ summary: 'Write it as JSON' }) };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    if (flags.type === 'csi') throw csiIsUnsupported();
    const file = args.file ?? (flags.json ? 'volume.json' : 'volume.hcl');
    await writeNewFile(file, flags.json ? `${JSON.stringify(AS_JSON, null, 2)}\n` : HCL, this.commandName);
    this.print(`Example volume specification written to ${file}`);
    this.print(`Create it with: ${shellCommand('volume', 'create', file)}`);
  }
}
