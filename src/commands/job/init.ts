import { Args, Flags } from '@oclif/core';
import { BaseCommand } from '../../cli/base-command.ts';
import { writeNewFile } from '../../cli/files/new-file.ts';
import { starterJob } from '../../cli/jobs/starter-job.ts';
import { shellCommand } from '../../render/text/shell.ts';

export default class JobInit extends BaseCommand<typeof JobInit> {
  static override summary = 'Write a job file to start from, which runs as it is';
  static override examples = ['<%= config.bin %> job init', '<%= config.bin %> job init -short api.nomad.hcl'];
  static override args = {
    file: Args.string({ default: 'example.nomad.hcl', description: 'The file to make' }),
  };
  static override flags = { short: Flags.boolean({ summary: 'Leave out the comments' }) };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    await writeNewFile(args.file, starterJob({ withComments: !flags.short }), this.commandName);
    this.print(`Example job file written to ${args.file}\nRun it with: ${shellCommand('job', 'run', args.file)}`);
  }
}
