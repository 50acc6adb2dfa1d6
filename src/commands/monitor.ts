import { Flags } from '@oclif/core';
import { ApiCommand } from '../cli/api-command.ts';
import { jsonFrames } from '../client/api/json-stream.ts';
import { WholeLines } from '../client/logs/whole-lines.ts';
import { resolveNode } from '../client/lookup/resolve.ts';

export default class Monitor extends ApiCommand<typeof Monitor> {
  static override summary = "Follow an agent's log from now on, at any level";
  static override description = 'For what the local agent has already written, see "cluster logs".';
  static override examples = ['<%= config.bin %> monitor -log-level debug'];
  static override flags = {
    'log-level': Flags.string({ summary: 'trace, debug, info, warn or error', default: 'info', helpValue: 'LEVEL' }),
    'log-include-location': Flags.boolean({ summary: "Have Nomad's agent name the file and line of each entry" }),
    'node-id': Flags.string({ summary: 'That of this node, by its name or id', exclusive: ['server-id'] }),
    'server-id': Flags.string({ summary: 'That of this server, or of the "leader"' }),
    json: Flags.boolean({ summary: 'Print each entry as JSON' }),
  };

  async run(): Promise<void> {
    const { flags } = this.input;
    const chunks = this.api.stream('/v1/agent/monitor', {
      log_level: flags['log-level'],
      log_json: flags.json,
      log_include_location: flags['log-include-location'],
      node_id: flags['node-id'] && (await resolveNode(this.api, flags['node-id'])).record.ID,
      server_id: flags['server-id'],
    });
    const lines = new WholeLines();
    for await (const { Data = '' } of jsonFrames<{ Data?: string }>(chunks))
      for (const line of lines.add(Buffer.from(Data, 'base64'))) this.printExactly(`${line}\n`);
  }
}
