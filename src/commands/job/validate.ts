import chalk from 'chalk';
import { BaseCommand } from '../../cli/base-command.ts';
import { checkJob, jobFileArgs, jobFileFlags, loadJobFile } from '../../cli/job-file.ts';
import { formatDiagnostics } from '../../render/diagnostics.ts';

export default class JobValidate extends BaseCommand<typeof JobValidate> {
  static override summary = 'Check a job file for mistakes, without any cluster';
  static override examples = [
    '<%= config.bin %> job validate web.nomad.hcl',
    '<%= config.bin %> job validate -var-file production.vars web.nomad.hcl',
  ];
  static override args = jobFileArgs;
  static override flags = jobFileFlags;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const warnings = checkJob(await loadJobFile(args.file, flags), { beyondNomad: 'error', withNomadWarnings: true });
    if (warnings.length > 0) this.note(`${formatDiagnostics(warnings)}\n`);
    this.print(chalk.green('Job validation successful'));
  }
}
