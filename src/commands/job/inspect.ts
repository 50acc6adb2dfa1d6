import { Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { jobArg } from '../../cli/flags/common-inputs.ts';
import { outputFlagsWith } from '../../cli/flags/output-flags.ts';
import { readJob, readSubmission } from '../../client/jobs/job-report.ts';
import { resolveJob } from '../../client/lookup/resolve.ts';
import { formatSubmittedVariables } from '../../render/jobs/job-history.ts';

export default class JobInspect extends ApiCommand<typeof JobInspect> {
  static override summary = 'Print a job as the cluster holds it, with every default filled in';
  static override examples = [
    '<%= config.bin %> job inspect web',
    '<%= config.bin %> job inspect -hcl -version 2 web > web.nomad.hcl',
  ];
  static override args = { job: jobArg };
  static override flags = {
    hcl: Flags.boolean({ summary: 'Print the file that it was submitted from', exclusive: ['json', 'template'] }),
    ...outputFlagsWith({ summary: 'Print the job alone, not wrapped in {"Job": ...}' }),
    version: Flags.integer({ summary: 'The version to print (default: the current one)', min: 0 }),
    'with-vars': Flags.boolean({
      summary: 'Also give, on standard error, the variables that it was submitted with',
      dependsOn: ['hcl'],
    }),
  };

  protected override readonly printsJson = true;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record } = await resolveJob(this.api, args.job);
    const job = await readJob(this.api, record, flags.version);
    if (!flags.hcl) return this.printData(this.wantsData ? job : { Job: job });
    const submission = await readSubmission(this.api, job);
    const { Source } = submission;
    this.printExactly(Source);
    if (flags['with-vars']) this.note(`\n${formatSubmittedVariables(submission)}`);
  }
}
