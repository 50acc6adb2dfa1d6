import { existsSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { Flags } from '@oclif/core';
import { type AgentConfig, defaultConfig, readConfig } from '../agent/config.ts';
import { assertSqliteLoads } from '../agent/open-state.ts';
import { surveyMachine } from '../agent/survey.ts';
import { ApiCommand } from '../cli/api-command.ts';
import { readSourceFile } from '../cli/files/source-file.ts';
import { inOwnScope } from '../client/local/agent-scope.ts';
import { checkAddress, checkAgent, checkHome, failedCheck, nearestExisting } from '../client/local/checkup.ts';
import { currentHome } from '../client/local/home.ts';
import { type Checkup, type Finding, findingsOf, fine } from '../model/cluster/checkup.ts';
import { formatCheckup } from '../render/cluster/checkup.ts';
import { driverFindings, machineFindings } from '../render/cluster/machine-findings.ts';
import { formatDiagnostics } from '../render/jobs/diagnostics.ts';

export default class Doctor extends ApiCommand<typeof Doctor> {
  static override summary = 'Say what this machine can run, and how to get the rest';
  static override description =
    'Asks what an agent would find if it started now. It starts no cluster and changes nothing. Exits with 1 if no job could run: the home or its configuration is unusable, or the cluster does not answer.';
  static override examples = ['<%= config.bin %> doctor', '<%= config.bin %> doctor -json'];
  static override flags = { json: Flags.boolean({ summary: 'Print JSON' }) };

  /** What is wrong now is the finding. */
  protected override get patience(): undefined {
    return undefined;
  }

  async run(): Promise<void> {
    const { json, address, context } = this.input.flags;
    const home = currentHome(this.target.home);
    const { config = defaultConfig(), findings: ofConfig } = await checkConfig(home.configFile);
    const survey = await surveyMachine(config, nearestExisting(home.folder));
    const ofCluster = [
      checkHome(home),
      checkAgent(home, survey),
      ...(address ? [checkAddress(context ? 'context' : 'NOMAD_ADDR', () => this.api)] : []),
    ];
    const checkup: Checkup = {
      Drivers: driverFindings(survey),
      Machine: machineFindings(survey, inOwnScope().length > 0),
      Cluster: [...(await Promise.all(ofCluster)), ...ofConfig, ...checkSqlite()],
    };
    if (json) this.printJson(checkup);
    else this.print(formatCheckup(checkup, process.stdout.columns || undefined));
    if (findingsOf(checkup).some(({ Status }) => Status === 'broken')) process.exitCode = 1;
  }
}

/** Says nothing if all is well, as it is after any ordinary install. */
function checkSqlite(): Finding[] {
  try {
    assertSqliteLoads();
    return [];
  } catch (error) {
    return [failedCheck('sqlite', error)];
  }
}

async function checkConfig(path: string): Promise<{ config?: AgentConfig; findings: Finding[] }> {
  if (!existsSync(path)) return { findings: [] };
  try {
    const { config, diagnostics } = await readConfig(await readSourceFile(path, 'configuration'));
    if (config) return { config, findings: [fine('config', path)] };
    const Remedy = 'Mend the file: no agent starts with it.';
    return {
      findings: [
        { Name: 'config', Status: 'broken', Detail: stripVTControlCharacters(formatDiagnostics(diagnostics)), Remedy },
      ],
    };
  } catch (error) {
    return { findings: [failedCheck('config', error)] };
  }
}
