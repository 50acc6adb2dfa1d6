import { Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { jobArg } from '../../cli/flags/common-inputs.ts';
import { outputFlagsWith } from '../../cli/flags/output-flags.ts';
import { readScaleStatus } from '../../client/jobs/steer-job.ts';
import { resolveJob } from '../../client/lookup/resolve.ts';
import { formatScalingEvents } from '../../render/jobs/scaling.ts';

export default class JobScalingEvents extends ApiCommand<typeof JobScalingEvents> {
  static override summary = "List the latest changes of a job's counts";
  static override examples = ['<%= config.bin %> job scaling-events -verbose web'];
  static override args = { job: jobArg };
  static override flags = {
    ...outputFlagsWith({ summary: "Print each group's counts and events as JSON" }),
    verbose: Flags.boolean({ summary: 'Show the message and the evaluation of each' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const status = await readScaleStatus(this.api, (await resolveJob(this.api, args.job)).record);
    this.show(status, () => formatScalingEvents(status, flags));
  }
}
