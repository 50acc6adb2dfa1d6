import { Args, Flags } from '@oclif/core';
import { BaseCommand } from '../../../cli/base-command.ts';
import { writeNewFile } from '../../../cli/files/new-file.ts';
import { shellCommand } from '../../../render/text/shell.ts';

const EXAMPLE = { Name: 'example', Description: 'Nodes that are kept for some jobs', Meta: { team: 'platform' } };

const STARTERS = {
  json: `${JSON.stringify(EXAMPLE, null, 2)}\n`,
  hcl: `# A job runs on these nodes if it says: node_pool = "${EXAMPLE.Name}"
node_pool "${EXAMPLE.Name}" {
  description = "${EXAMPLE.Description}"

  # For people and tools. The scheduler does not read it.
  meta {
    team = "${EXAMPLE.Meta.team}"
  }
}
`,
};

export default class NodePoolInit extends BaseCommand<typeof NodePoolInit> {
  static override summary = 'Write a node pool file to start from';
  static override examples = ['<%= config.bin %> node pool init', '<%= config.bin %> node pool init -out json'];
  static override args = { file: Args.string({ description: 'The file to make (default: pool.nomad.hcl or .json)' }) };
  static override flags = {
    out: Flags.option({ options: ['hcl', 'json'] as const, default: 'hcl', summary: 'Its format' })(),
    quiet: Flags.boolean({ summary: 'Print nothing' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const file = args.file ?? `pool.nomad.${flags.out}`;
    await writeNewFile(file, STARTERS[flags.out], this.commandName);
    const apply = shellCommand('node', 'pool', 'apply', ...(flags.out === 'json' ? ['-json'] : []), file);
    if (!flags.quiet) this.print(`Example node pool specification written to ${file}\nApply it with: ${apply}`);
  }
}
