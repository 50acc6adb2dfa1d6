import { stripVTControlCharacters } from 'node:util';
import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { reportFailure } from '../../cli/failure.ts';
import { yesFlag } from '../../cli/flags/common-inputs.ts';
import { UNPLACED_EXIT_CODE } from '../../cli/following/following.ts';
import { jobFileFlagsBesideJson, loadJobFile, readingBesideJson, warnOf } from '../../cli/jobs/job-file.ts';
import { confirm } from '../../cli/prompt.ts';
import { readFitReport, supply } from '../../client/local/fit.ts';
import type { WrittenJob } from '../../jobspec/types.ts';
import type { FitReport } from '../../model/scheduling/fit.ts';
import { fitQuestion, formatFit, formatSupplied, formatVerdict } from '../../render/scheduling/fit.ts';

interface Reading {
  readonly jobs: readonly { readonly File: string; readonly job: WrittenJob }[];
  readonly unread: readonly { readonly File: string; readonly Error: string }[];
}

export default class ClusterFit extends ApiCommand<typeof ClusterFit> {
  static override summary = 'Give the local cluster what job files expect: datacenters, nodes, namespaces, volumes';
  static override description =
    'It shows what it would add, and asks. Exits with 0 if every job can then be placed, 2 if one cannot, and 1 if a file cannot be read or nothing was agreed to.';
  static override examples = [
    '<%= config.bin %> cluster fit web.nomad.hcl',
    '<%= config.bin %> cluster fit -yes -var-file production.vars jobs/*.nomad.hcl',
  ];
  static override strict = false;
  static override args = { file: Args.string({ required: true, description: 'Job files, their URLs, or -' }) };
  static override flags = {
    ...jobFileFlagsBesideJson,
    json: Flags.boolean({ summary: 'Print the report as JSON. Without -yes, it adds nothing and does not ask' }),
    yes: yesFlag,
  };

  protected override readonly wakesCluster = true;

  async run(): Promise<void> {
    const reading = await this.#read();
    const { jobs, unread } = reading;
    if (jobs.length === 0 && !this.input.flags.json) return;
    const report = await readFitReport(
      this.api,
      jobs.map(({ job }) => job),
    );
    await (this.input.flags.json ? this.#answer(report, reading) : this.#converse(report, reading));
    if (unread.length === 0 && report.Jobs.some(({ Obstacles }) => Obstacles.length > 0))
      process.exitCode ||= UNPLACED_EXIT_CODE;
  }

  async #converse(report: FitReport, { jobs }: Reading): Promise<void> {
    const text = formatFit(report, jobs.length > 1 ? jobs.map(({ File }) => File) : []);
    if (text) this.print(`${text}\n`);
    if (report.Additions.length > 0) {
      await confirm(fitQuestion(report, this.api.endpoint.name), this.input.flags);
      await supply(this.api, report);
    }
    this.print(`${formatSupplied(report)} ${formatVerdict(report)}`.trim());
  }

  async #answer(report: FitReport, { jobs, unread }: Reading): Promise<void> {
    const isWanted = report.Additions.length > 0;
    const Added = isWanted && Boolean(this.input.flags.yes);
    if (Added) await supply(this.api, report);
    const Jobs = report.Jobs.map((job, at) => ({ File: jobs[at]?.File, ...job }));
    this.printJson({ Added, ...report, Jobs, Unread: unread });
    if (isWanted && !Added)
      throw new UserError('Nothing was changed.', { code: 'invalid', next: 'Add -yes to go ahead.' });
  }

  /** A file that cannot be read is reported, and does not stop the others. */
  async #read(): Promise<Reading> {
    const { words, flags } = this.input;
    const jobs: Reading['jobs'][number][] = [];
    const unread: Reading['unread'][number][] = [];
    for (const File of new Set(words)) {
      try {
        const { job, warnings } = await loadJobFile(File, readingBesideJson(flags), { beyondNomad: 'warning' });
        warnOf([{ warnings }], (text) => this.note(text));
        jobs.push({ File, job });
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        reportFailure(error, 1);
        unread.push({ File, Error: stripVTControlCharacters(error.fullText) });
      }
    }
    return { jobs, unread };
  }
}
