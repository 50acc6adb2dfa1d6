import { existsSync } from 'node:fs';
import { Flags } from '@oclif/core';
import { type Agent, startAgent } from '../agent/agent.ts';
import { type AgentConfig, readConfig } from '../agent/config.ts';
import { agentLog } from '../agent/log.ts';
import { UserError } from '../base/errors.ts';
import { BaseCommand } from '../cli/base-command.ts';
import { readSourceFile } from '../cli/files/source-file.ts';
import { portFlag } from '../cli/flags/port-flag.ts';
import { currentHome, prepareHome } from '../client/local/home.ts';
import { failureOutcome, hasStarter, tellStarter } from '../client/local/start-agent.ts';
import { formatDiagnostics } from '../render/jobs/diagnostics.ts';

export default class AgentCommand extends BaseCommand<typeof AgentCommand> {
  static override summary = 'Run the local cluster in the foreground';
  static override description =
    'Other commands start an agent in the background when they need one. This is for a service manager, or for watching its log. Ending it leaves the tasks running; "cluster down" stops them.';
  static override examples = ['<%= config.bin %> agent', '<%= config.bin %> agent -config agent.hcl'];
  static override flags = {
    config: Flags.string({
      helpValue: 'FILE',
      summary: "The configuration (default: agent.hcl in the cluster's home, if it is there)",
    }),
    'data-dir': Flags.string({ helpValue: 'FOLDER', summary: "The cluster's home (default: NOMADISH_HOME)" }),
    port: portFlag,
  };

  async run(): Promise<void> {
    const agent = await this.#start().catch((error: unknown) => {
      if (error instanceof UserError) tellStarter(failureOutcome(error));
      throw error;
    });
    tellStarter({ kind: agent ? 'ready' : 'locked' });
    if (!agent) return;
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, agent.leave);
    await agent.ended;
  }

  async #start(): Promise<Agent | undefined> {
    const { flags } = this.input;
    const config = await this.#readConfig();
    const home = currentHome(flags['data-dir'] ?? (flags.config ? config.dataFolder : undefined));
    prepareHome(home);
    const agent = await startAgent(
      home,
      { ...config, httpPort: flags.port ?? config.httpPort },
      agentLog(home, config.logLevel),
      { isInBackground: hasStarter() },
    );
    if (agent || hasStarter()) return agent;
    throw new UserError(`An agent is already running in ${home.folder}.`, {
      code: 'conflict',
      next: 'See it with "nomadish cluster status", or stop it with "nomadish cluster down".',
    });
  }

  async #readConfig(): Promise<AgentConfig> {
    const { flags } = this.input;
    const { configFile } = currentHome(flags['data-dir']);
    const path = flags.config ?? (existsSync(configFile) ? configFile : undefined);
    const { config, diagnostics } = await readConfig(path ? await readSourceFile(path, 'configuration') : undefined);
    if (!config)
      throw new UserError("The agent's configuration has errors.", {
        code: 'invalid',
        why: formatDiagnostics(diagnostics),
      });
    if (diagnostics.length > 0) this.note(formatDiagnostics(diagnostics));
    return config;
  }
}
