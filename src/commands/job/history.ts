import { Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { jobArg } from '../../cli/flags/common-inputs.ts';
import { outputFlagsWith } from '../../cli/flags/output-flags.ts';
import { readHistory } from '../../client/jobs/job-history.ts';
import { resolveJob } from '../../client/lookup/resolve.ts';
import { formatHistory } from '../../render/jobs/job-history.ts';

export default class JobHistory extends ApiCommand<typeof JobHistory> {
  static override summary = 'List the versions of a job, and what changed in each';
  static override examples = [
    '<%= config.bin %> job history -p web',
    '<%= config.bin %> job history -p -version 5 -diff-version 2 web',
  ];
  static override args = { job: jobArg };
  static override flags = {
    patch: Flags.boolean({ char: 'p', summary: 'Show how each version differs from the one before it' }),
    'diff-tag': Flags.string({
      summary: 'With -p, compare with the version that has this tag instead',
      dependsOn: ['patch'],
      exclusive: ['diff-version'],
    }),
    'diff-version': Flags.integer({
      summary: 'With -p, compare with this version instead',
      dependsOn: ['patch'],
      min: 0,
    }),
    full: Flags.boolean({ summary: 'Also print each version whole' }),
    ...outputFlagsWith({ summary: 'Print the versions as JSON', exclusive: ['patch', 'full'] }),
    verbose: Flags.boolean({
      summary: 'With -p, also show unchanged fields, and spell out what is wholly new or gone',
    }),
    version: Flags.integer({ summary: 'Show only this version', min: 0 }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record } = await resolveJob(this.api, args.job);
    const versions = await readHistory(this.api, record, {
      version: flags.version,
      withDiffs: flags.patch,
      diffVersion: flags['diff-version'],
      diffTag: flags['diff-tag'],
    });
    if (!this.wantsData) return this.print(await formatHistory(versions, flags));
    const jobs = versions.map(({ job }) => job);
    this.printData(flags.version === undefined ? jobs : jobs[0]);
  }
}
