import { Args } from '@oclif/core';
import { ListCommand, listFlags } from '../../../cli/list-command.ts';
import { route } from '../../../client/api/api.ts';
import { readPage } from '../../../client/api/pages.ts';
import { resolveNodePool } from '../../../client/lookup/resolve.ts';
import type { JobStub } from '../../../model/jobs/job-summary.ts';
import { jobColumns } from '../../../render/jobs/jobs.ts';
import { table } from '../../../render/text/layout.ts';

export default class NodePoolJobs extends ListCommand<typeof NodePoolJobs> {
  static override summary = 'List the jobs that ask for a pool';
  static override examples = ['<%= config.bin %> node pool jobs default'];
  static override args = { pool: Args.string({ required: true, description: 'A name, or the start of one' }) };
  static override flags = listFlags;

  async run(): Promise<void> {
    const { record: pool } = await resolveNodePool(this.api, this.input.args.pool);
    const page = await readPage<JobStub>(this.api, route`/v1/node/pool/${pool.Name}/jobs`, this.pageRequest);
    const columns = jobColumns({ withNamespace: this.api.spansNamespaces });
    this.printPage(page, (jobs) => (jobs.length > 0 ? table(jobs, columns) : 'No jobs'));
  }
}
