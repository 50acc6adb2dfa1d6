import { assertEnds, deployAll, type RunContext } from '../../cli/jobs/deploy.ts';
import type { Checks } from '../../cli/jobs/job-checks.ts';
import { jobFileArgs, loadJobFile, warnOf } from '../../cli/jobs/job-file.ts';
import { type JobFromFile, loadJobFiles } from '../../cli/jobs/job-files.ts';
import { assertFlagsSuit, runFlags } from '../../cli/jobs/run-flags.ts';
import { RolloutCommand } from '../../cli/rollout-command.ts';
import { chosenRehearsal } from '../../client/contexts/rehearsal.ts';
import { isLocalCluster } from '../../client/local/local-address.ts';
import type { Host } from '../../hcl/host.ts';

export default class JobRun extends RolloutCommand<typeof JobRun> {
  static override summary = 'Run job files, or update the jobs to them, and follow each until it is up';
  static override description = [
    'Several files are all checked first. Then each job starts when the one before is healthy or, if it is a batch job, complete.',
    'Exits with 0 once the jobs are up, 2 if one cannot be placed, 124 at -timeout, and 1 after any other failure. Ctrl-C stops the following, not the job.',
  ].join('\n\n');
  static override examples = [
    '<%= config.bin %> job run web.nomad.hcl',
    '<%= config.bin %> job run db.nomad.hcl migrate.nomad.hcl web.nomad.hcl',
    '<%= config.bin %> job run -watch web.nomad.hcl',
    '<%= config.bin %> job run -wait report.nomad.hcl > report.csv',
    '<%= config.bin %> job run -fit web.nomad.hcl',
    '<%= config.bin %> job run -detach -var greeting=Bonjour web.nomad.hcl',
    '<%= config.bin %> job run -output web.nomad.hcl > web.json',
  ];
  static override strict = false;
  static override args = jobFileArgs;
  static override flags = runFlags;

  protected override readonly wakesCluster = true;

  async run(): Promise<void> {
    const { args, flags, words: paths } = this.input;
    assertFlagsSuit(paths, flags);
    if (flags.output) return this.#output(args.file);

    const context: RunContext = {
      ...this.follower,
      flags,
      api: this.api,
      suggest: this.suggest,
      suggestFor: (job) => this.suggestFor(job),
    };
    const checks: Checks = {
      beyondNomad: !chosenRehearsal(this.target.home) && (await isLocalCluster(flags.address)) ? 'error' : 'warning',
    };
    const load = async (host?: Host): Promise<JobFromFile[]> => {
      const jobs = await loadJobFiles(paths, flags, checks, host);
      if (flags.wait) assertEnds(jobs, context);
      return jobs;
    };
    if (flags.watch) return (await import('../../cli/jobs/watch-jobs.ts')).watchJobs(paths, load, context);
    const jobs = await load();
    warnOf(jobs, context.note);
    await deployAll(jobs, context);
  }

  async #output(path: string): Promise<void> {
    const loaded = await loadJobFile(path, this.input.flags);
    warnOf([loaded], (text) => this.note(text));
    this.printJson({ Job: loaded.job });
  }
}
