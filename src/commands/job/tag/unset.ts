import { printable } from '../../../base/words.ts';
import { askedJobArg, yesFlag } from '../../../cli/flags/common-inputs.ts';
import { tagNameFlag } from '../../../cli/flags/tag-flag.ts';
import { SteeringCommand } from '../../../cli/steering-command.ts';
import { untagVersion } from '../../../client/jobs/version-tags.ts';

export default class JobTagUnset extends SteeringCommand<typeof JobTagUnset> {
  static override summary = "Take a tag off a job's version, which may then be forgotten";
  static override examples = ['<%= config.bin %> job tag unset -name golden web'];
  static override args = { job: askedJobArg };
  static override flags = { name: tagNameFlag, yes: yesFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const job = await this.chooseJob(args.job, 'Take the tag off');
    await untagVersion(this.api, job, flags.name);
    this.print(printable(`Removed tag "${flags.name}" from job "${job.ID}"`));
  }
}
