import chalk from 'chalk';
import { ApiCommand } from '../../cli/api-command.ts';
import { jobFileArgs, jobFileFlags, loadJobFile, warnOf } from '../../cli/jobs/job-file.ts';
import { chosenRehearsal } from '../../client/contexts/rehearsal.ts';
import { isLocalCluster } from '../../client/local/local-address.ts';

export default class JobValidate extends ApiCommand<typeof JobValidate> {
  static override summary = 'Check a job file for mistakes, without any cluster';
  static override description =
    'Unless NOMAD_ADDR names another cluster, it also warns of what the local one would refuse to run.';
  static override examples = [
    '<%= config.bin %> job validate web.nomad.hcl',
    '<%= config.bin %> job validate -var-file production.vars web.nomad.hcl',
  ];
  static override args = jobFileArgs;
  static override flags = jobFileFlags;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { warnings } = await loadJobFile(args.file, flags, {
      beyondNomad: 'error',
      withNomadWarnings: true,
      withLocalLimits: !chosenRehearsal(this.target.home) && (await isLocalCluster(flags.address)),
    });
    warnOf([{ warnings }], (text) => this.note(text));
    this.print(chalk.green('Job validation successful'));
  }
}
