import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { verboseFlag, yesFlag } from '../../cli/flags/common-inputs.ts';
import { confirm } from '../../cli/prompt.ts';
import { SteeringCommand } from '../../cli/steering-command.ts';
import { stopAllocation } from '../../client/jobs/steer-job.ts';
import { resolveAllocation } from '../../client/lookup/resolve.ts';
import { type AllocationStub, isLive } from '../../model/allocations/allocation.ts';
import { shortId } from '../../model/record.ts';
import { hasFailures } from '../../model/scheduling/evaluation.ts';

export default class AllocStop extends SteeringCommand<typeof AllocStop> {
  static override summary = 'Stop an allocation, and wait until its replacement has started';
  static override description =
    "A batch job's is replaced only if it has a reschedule attempt left, and a system job's only by `job eval`. Exits with 2 if the replacement cannot be placed.";
  static override examples = [
    "<%= config.bin %> alloc stop 'web.app[1]'",
    '<%= config.bin %> alloc stop -yes -no-shutdown-delay 8ba85cef',
  ];
  static override args = {
    allocation: Args.string({
      required: true,
      description: 'A whole id, or a name. The start of an id is asked about first',
    }),
  };
  static override flags = {
    detach: Flags.boolean({ summary: "Print the evaluation's id instead of waiting" }),
    'no-shutdown-delay': Flags.boolean({ summary: 'Signal the tasks at once, whatever their shutdown_delay' }),
    verbose: verboseFlag,
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record: allocation, isExact } = await resolveAllocation(this.api, args.allocation);
    const label = printable(`${shortId(allocation.ID)} (${allocation.Name} on ${allocation.NodeName})`);
    if (!isLive(allocation)) return this.#nothingToStop(allocation, label);
    if (!isExact) await confirm(`Stop allocation ${label} of ${this.api.endpoint.name}?`, flags);
    const { EvalID } = await stopAllocation(this.api, allocation, {
      noShutdownDelay: flags['no-shutdown-delay'],
      reschedule: allocation.JobType === 'batch',
    });
    if (flags.detach) return this.print(EvalID);
    const progress = await this.watchEvaluation({ job: allocation, evalId: EvalID, stoppedId: allocation.ID });
    if (!progress) return;
    const replacement = progress.allocations.find(({ ID, Name }) => ID !== allocation.ID && Name === allocation.Name);
    if (replacement?.ClientStatus === 'failed') {
      throw new UserError('The allocation was stopped, and its replacement failed.', {
        code: 'failed',
        next: `See why with: ${this.suggestFor(allocation)('alloc status', shortId(replacement.ID))}`,
      });
    }
    if (!replacement && !hasFailures(progress.evaluation)) this.note(this.#notReplaced(allocation));
    this.reportShortfall(progress);
  }

  #nothingToStop({ ClientStatus, NextAllocation, Namespace, JobID }: AllocationStub, label: string): void {
    this.note(`Allocation ${label} has ended or been stopped already. It is ${ClientStatus}.`);
    if (ClientStatus !== 'failed' || NextAllocation) return;
    this.note(`To replace it now: ${this.suggestFor({ Namespace })('job eval', ['-force-reschedule'], JobID)}`);
  }

  #notReplaced({ JobType, Namespace, JobID }: AllocationStub): string {
    const suggest = this.suggestFor({ Namespace });
    return JobType === 'system'
      ? `A system job's allocation is not replaced by itself. Start it again with: ${suggest('job eval', JobID)}`
      : `Nothing has replaced it. See where the job stands with: ${suggest('job status', JobID)}`;
  }
}
