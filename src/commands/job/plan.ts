import { Flags } from '@oclif/core';
import { systemClock } from '../../base/system-clock.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { checkJob, jobFileArgs, jobFileFlags, jobFileWords, loadJobFile } from '../../cli/job-file.ts';
import { targetFlags } from '../../cli/target-flags.ts';
import { apiForJob, planJob, startsOrStops } from '../../client/submit-job.ts';
import { formatDiagnostics } from '../../render/diagnostics.ts';
import { formatPlan } from '../../render/plan.ts';

export default class JobPlan extends ApiCommand<typeof JobPlan> {
  static override summary = 'Show what running a job file would change, and change nothing';
  static override description =
    'Exits with 0 if no allocation would be started or stopped, 1 if some would, and 255 after an error.';
  static override examples = [
    '<%= config.bin %> job plan web.nomad.hcl',
    '<%= config.bin %> job plan -verbose -var greeting=Bonjour web.nomad.hcl',
  ];
  static override args = jobFileArgs;
  static override flags = {
    ...jobFileFlags,
    diff: Flags.boolean({ summary: 'Show the diff (the default)', default: true, allowNo: true }),
    verbose: Flags.boolean({ summary: 'Also spell out what is wholly new or gone' }),
  };

  protected override readonly failureExitCode = 255;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const file = await loadJobFile(args.file, flags);
    const warnings = checkJob(file, { beyondNomad: 'warning' });
    if (warnings.length > 0) this.note(`${formatDiagnostics(warnings)}\n`);

    const plan = await planJob(apiForJob(this.api, file.job), file.job, flags);
    const runArguments = [...targetFlags(flags), ...jobFileWords(args.file, flags)];
    this.print(formatPlan(plan, { now: systemClock.now(), verbose: flags.verbose, runArguments }));
    process.exitCode = startsOrStops(plan) ? 1 : 0;
  }
}
