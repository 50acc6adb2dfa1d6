import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { readSchedulerConfig } from '../../../client/scheduler-config.ts';
import { formatSchedulerConfig } from '../../../render/scheduling/scheduler-config.ts';

export default class SchedulerGetConfig extends ApiCommand<typeof SchedulerGetConfig> {
  static override summary = "Show the scheduler's settings";
  static override examples = ['<%= config.bin %> operator scheduler get-config'];
  static override flags = outputFlags;

  async run(): Promise<void> {
    const config = await readSchedulerConfig(this.api);
    if (this.wantsData) this.printData({ SchedulerConfig: config });
    else this.print(formatSchedulerConfig(config));
  }
}
