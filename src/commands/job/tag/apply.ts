import { Flags } from '@oclif/core';
import { printable } from '../../../base/words.ts';
import { askedJobArg, yesFlag } from '../../../cli/flags/common-inputs.ts';
import { tagNameFlag } from '../../../cli/flags/tag-flag.ts';
import { SteeringCommand } from '../../../cli/steering-command.ts';
import { readJob } from '../../../client/jobs/job-report.ts';
import { tagVersion } from '../../../client/jobs/version-tags.ts';

export default class JobTagApply extends SteeringCommand<typeof JobTagApply> {
  static override summary = 'Name a version of a job, which is then kept';
  static override description = '"job revert" and "job history -diff-tag" take the name. A version has one tag.';
  static override examples = ['<%= config.bin %> job tag apply -name golden -version 3 web'];
  static override args = { job: askedJobArg };
  static override flags = {
    name: tagNameFlag,
    description: Flags.string({ summary: 'What to remember about the version' }),
    version: Flags.integer({ summary: 'The version (default: the current one)', min: 0 }),
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const job = await this.chooseJob(args.job, 'Tag');
    const version = flags.version ?? (await readJob(this.api, job)).Version;
    await tagVersion(this.api, job, { ...flags, version });
    this.print(printable(`Version ${version} of job "${job.ID}" is tagged "${flags.name}"`));
  }
}
