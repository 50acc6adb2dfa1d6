import { Args, Flags } from '@oclif/core';
import { outputFlagsWith } from '../../cli/flags/output-flags.ts';
import { SteeringCommand } from '../../cli/steering-command.ts';
import { placedBy, readEvaluation } from '../../client/jobs/evaluations.ts';
import { resolveEvaluation } from '../../client/lookup/resolve.ts';
import { formatEvaluation } from '../../render/scheduling/evaluations.ts';
import { systemClock } from '../../system/clock.ts';

export default class EvalStatus extends SteeringCommand<typeof EvalStatus> {
  static override summary = 'Show what an evaluation placed, and why it could not place the rest';
  static override examples = [
    '<%= config.bin %> eval status 8ba85cef',
    '<%= config.bin %> eval status -monitor 8ba85cef',
  ];
  static override args = { evaluation: Args.string({ required: true, description: 'An id, or the start of one' }) };
  static override flags = {
    ...outputFlagsWith({ exclusive: ['monitor'] }),
    monitor: Flags.boolean({ summary: 'Follow it and its deployment, and exit with 2 if something cannot be placed' }),
    verbose: Flags.boolean({ summary: 'Show whole ids, exact times and every count' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const listed = await resolveEvaluation(this.api, args.evaluation);
    if (flags.monitor) return this.followEvaluation({ job: listed, evalId: listed.ID });
    const evaluation = await readEvaluation(this.api, listed);
    if (this.wantsData) return this.printData(evaluation);
    const view = { now: systemClock.now(), verbose: flags.verbose };
    this.print(formatEvaluation(evaluation, await placedBy(this.api, evaluation), view));
  }
}
