import { Args, Flags } from '@oclif/core';
import { BaseCommand } from '../../cli/base-command.ts';
import { writeNewFile } from '../../cli/files/new-file.ts';
import { shellCommand } from '../../render/text/shell.ts';

const EXAMPLE = { Path: 'nomad/jobs/example', Items: { user: 'admin', password: 'change me' } };

const STARTERS = {
  json: `${JSON.stringify(EXAMPLE, null, 2)}\n`,
  hcl: `# A template reads it with: {{ with nomadVar "${EXAMPLE.Path}" }}{{ .user }}{{ end }}
path = "${EXAMPLE.Path}"

# The cluster keeps these encrypted. This file is not, so keep it out of version control.
items {
  user     = "${EXAMPLE.Items.user}"
  password = "${EXAMPLE.Items.password}"
}
`,
};

export default class VarInit extends BaseCommand<typeof VarInit> {
  static override summary = 'Write a variable file to start from';
  static override examples = ['<%= config.bin %> var init', '<%= config.bin %> var init -out json'];
  static override args = { file: Args.string({ description: 'The file to make (default: spec.nv.hcl or .json)' }) };
  static override flags = {
    out: Flags.option({ options: ['hcl', 'json'] as const, default: 'hcl', summary: 'Its format' })(),
    quiet: Flags.boolean({ summary: 'Print nothing' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const file = args.file ?? `spec.nv.${flags.out}`;
    await writeNewFile(file, STARTERS[flags.out], this.commandName);
    const put = shellCommand('var', 'put', ...(file.endsWith(`.${flags.out}`) ? [] : ['-in', flags.out]), `@${file}`);
    if (!flags.quiet) this.print(`Example variable specification written to ${file}\nStore it with: ${put}`);
  }
}
