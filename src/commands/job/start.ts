import { printable } from '../../base/words.ts';
import { askedJobArg, yesFlag } from '../../cli/flags/common-inputs.ts';
import { rolloutFlags } from '../../cli/rollout-command.ts';
import { SteeringCommand } from '../../cli/steering-command.ts';
import { readJob } from '../../client/jobs/job-report.ts';
import { startJob } from '../../client/jobs/start-job.ts';

export default class JobStart extends SteeringCommand<typeof JobStart> {
  static override summary = 'Run a stopped job again, and follow it until it is up';
  static override description = 'It needs no file, and keeps the counts that the job was stopped with.';
  static override examples = ['<%= config.bin %> job start web'];
  static override args = { job: askedJobArg };
  static override flags = { ...rolloutFlags, yes: yesFlag };

  async run(): Promise<void> {
    const job = await readJob(this.api, await this.chooseJob(this.input.args.job, 'Start'));
    const name = `"${printable(job.ID)}"`;
    if (!job.Stop) return this.print(`Job ${name} is not stopped, so nothing was changed`);
    const result = await startJob(this.api, job);
    this.print(`Started job ${name}`);
    await this.followVersion(job, result);
  }
}
