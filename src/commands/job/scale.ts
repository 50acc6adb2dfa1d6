import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { askedJobArg, yesFlag } from '../../cli/flags/common-inputs.ts';
import { rolloutFlags } from '../../cli/rollout-command.ts';
import { SteeringCommand } from '../../cli/steering-command.ts';
import { readJob } from '../../client/jobs/job-report.ts';
import { scaleJob } from '../../client/jobs/steer-job.ts';
import type { Job, TaskGroup } from '../../jobspec/types.ts';
import { groupNamed } from '../../scheduler/scaling.ts';

export default class JobScale extends SteeringCommand<typeof JobScale> {
  static override summary = "Change a group's count, and follow the job until it is up";
  static override description =
    "The group's scaling block sets the limits. Refused during a deployment. The next `job run` goes back to the file's count, unless it has -preserve-counts.";
  static override usage = 'job scale JOB [GROUP] COUNT';
  static override examples = [
    '<%= config.bin %> job scale web 5',
    '<%= config.bin %> job scale -detach shop workers 0',
  ];
  static override args = {
    job: askedJobArg,
    group: Args.string({ description: 'May be left out if the job has only one' }),
    count: Args.string({ description: 'How many allocations it is to have' }),
  };
  static override flags = {
    ...rolloutFlags,
    'check-index': Flags.integer({ summary: "Refuse unless the job's modify index is this", min: 1 }),
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const [name, number] = args.count === undefined ? [undefined, args.group] : [args.group, args.count];
    const count = parseCount(number);
    const job = await readJob(this.api, await this.chooseJob(args.job, 'Scale'));
    const { Name, Count } = name === undefined ? this.#onlyGroup(job, count) : groupNamed(job, name);
    const result = await scaleJob(this.api, job, { group: Name, count, checkIndex: flags['check-index'] });
    this.print(printable(`Group "${Name}" of job "${job.ID}" scaled from ${Count} to ${count}`));
    if (job.Stop) this.note('The job is stopped, so nothing starts.');
    else await this.followVersion(job, result);
  }

  #onlyGroup({ ID, Namespace, TaskGroups }: Job, count: number): TaskGroup {
    const [only, another] = TaskGroups;
    if (only && !another) return only;
    throw new UserError(
      printable(`Job "${ID}" has several groups: ${TaskGroups.map(({ Name }) => Name).join(', ')}.`),
      {
        code: 'ambiguous',
        next: `Name one: ${this.suggestFor({ Namespace })('job scale', ID, 'GROUP', String(count))}`,
      },
    );
  }
}

function parseCount(text = ''): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new UserError(
    text ? `The count must be a whole number from 0 up, not "${printable(text)}".` : 'The count is missing.',
    {
      code: 'invalid',
      next: 'Use: nomadish job scale JOB [GROUP] COUNT',
    },
  );
}
