import { existsSync } from 'node:fs';
import { Flags } from '@oclif/core';
import { BaseCommand } from '../../cli/base-command.ts';
import { readAgentLog } from '../../client/local/agent-log.ts';
import { currentHome } from '../../client/local/home.ts';
import { formatAgentLog, formatAgentLogAsJson } from '../../render/cluster/agent-log.ts';

export default class ClusterLogs extends BaseCommand<typeof ClusterLogs> {
  static override summary = "Show the local agent's log. Starts nothing";
  static override description =
    'It works while the agent is down, and -f carries on through its restarts. For what tasks write, see "job logs".';
  static override examples = ['<%= config.bin %> cluster logs', '<%= config.bin %> cluster logs -f -n 20'];
  static override flags = {
    follow: Flags.boolean({ char: 'f', summary: 'Keep showing lines as they are written' }),
    lines: Flags.integer({ char: 'n', min: 0, summary: 'Start this many lines before the end' }),
    json: Flags.boolean({ summary: 'Print an object of JSON for each line' }),
  };

  async run(): Promise<void> {
    const home = currentHome();
    if (!existsSync(home.logFile)) this.note(`No agent has written a log in ${home.folder} yet.`);
    const format = this.input.flags.json ? formatAgentLogAsJson : formatAgentLog;
    for await (const lines of readAgentLog(home, this.input.flags)) this.print(format(lines));
  }
}
