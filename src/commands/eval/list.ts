import { Flags } from '@oclif/core';
import { verboseFlag } from '../../cli/flags/common-inputs.ts';
import { ListCommand, listFlags } from '../../cli/list-command.ts';
import { readPage } from '../../client/api/pages.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import { formatEvaluations } from '../../render/scheduling/evaluations.ts';

export default class EvalList extends ListCommand<typeof EvalList> {
  static override summary = 'List the evaluations, newest first';
  static override examples = [
    '<%= config.bin %> eval list -job web',
    '<%= config.bin %> eval list -status blocked -per-page 20',
  ];
  static override flags = {
    ...listFlags,
    job: Flags.string({ summary: 'Show only those of the job with this id' }),
    status: Flags.string({
      summary: 'Show only those with this status',
      options: ['pending', 'blocked', 'complete', 'failed', 'canceled'],
    }),
    verbose: verboseFlag,
  };

  async run(): Promise<void> {
    const { flags } = this.input;
    const query = { job: flags.job, status: flags.status, reverse: true };
    const page = await readPage<Evaluation>(this.api, '/v1/evaluations', this.pageRequest, query);
    this.printPage(page, (rows) => (rows.length > 0 ? formatEvaluations(rows, flags) : 'No evals found'));
  }
}
