import { ApiCommand } from '../../../cli/api-command.ts';

export default class SystemReconcileSummaries extends ApiCommand<typeof SystemReconcileSummaries> {
  static override summary = "Count every job's allocations afresh for its summary";
  static override examples = ['<%= config.bin %> system reconcile summaries'];

  async run(): Promise<void> {
    await this.api.put('/v1/system/reconcile/summaries', {});
    this.print('Reconciled the summaries of all jobs');
  }
}
