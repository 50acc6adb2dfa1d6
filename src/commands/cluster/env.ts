import { Flags } from '@oclif/core';
import { BaseCommand } from '../../cli/base-command.ts';
import { Api } from '../../client/api/api.ts';
import { localEndpoint } from '../../client/api/endpoint.ts';
import { currentHome } from '../../client/local/home.ts';
import { type AgentEnvironment, LOCAL_ROUTES } from '../../model/cluster/local-cluster.ts';
import { formatExports } from '../../render/cluster/cluster.ts';

export default class ClusterEnv extends BaseCommand<typeof ClusterEnv> {
  static override summary =
    "Print the address, token and TLS settings that let Nomad's own tools use the local cluster";
  static override description = 'The token can start programs as you. Keep it to yourself.';
  static override examples = [
    'eval "$(<%= config.bin %> cluster env)" && nomad job status',
    '<%= config.bin %> cluster env -json',
  ];
  static override flags = { json: Flags.boolean({ summary: 'Print one JSON object in place of shell exports' }) };

  async run(): Promise<void> {
    const api = new Api(localEndpoint(currentHome(), { evenIfDown: false, announce: (text) => this.note(text) }));
    const environment = await api.get<AgentEnvironment>(`${LOCAL_ROUTES}/environment`);
    if (this.input.flags.json) this.printJson(environment);
    else this.print(formatExports(environment));
  }
}
