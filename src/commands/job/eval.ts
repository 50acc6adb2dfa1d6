import { Flags } from '@oclif/core';
import { askedJobArg, yesFlag } from '../../cli/flags/common-inputs.ts';
import { rolloutFlags } from '../../cli/rollout-command.ts';
import { SteeringCommand } from '../../cli/steering-command.ts';
import { evaluateJob } from '../../client/jobs/steer-job.ts';
import { keyOfJob } from '../../model/record.ts';

export default class JobEval extends SteeringCommand<typeof JobEval> {
  static override summary = 'Have the scheduler look at a job again';
  static override description = 'Exits with 2 if something cannot be placed.';
  static override examples = ['<%= config.bin %> job eval web', '<%= config.bin %> job eval -force-reschedule web'];
  static override args = { job: askedJobArg };
  static override flags = {
    ...rolloutFlags,
    'force-reschedule': Flags.boolean({
      summary: 'Replace failed allocations now, whatever their reschedule block says',
    }),
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const job = await this.chooseJob(args.job, 'Evaluate');
    const { EvalID } = await evaluateJob(this.api, job, flags['force-reschedule']);
    if (flags.detach) this.printEvaluationId(EvalID);
    else await this.followEvaluation({ job: keyOfJob(job), evalId: EvalID });
  }
}
