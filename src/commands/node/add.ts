import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { parseAssignments } from '../../cli/assignments.ts';
import { addNode } from '../../client/local-nodes.ts';
import { shortId } from '../../model/record.ts';

export default class NodeAdd extends ApiCommand<typeof NodeAdd> {
  static override summary = 'Add a node to the local cluster';
  static override description =
    'Nodes share this machine. Each offers all of its CPU and memory, unless you give it less.';
  static override examples = [
    '<%= config.bin %> node add',
    '<%= config.bin %> node add -datacenter east -meta rack=r2 -memory 2048 edge1',
  ];
  static override args = { name: Args.string({ description: 'Its name (default: node2, node3, ...)' }) };
  static override flags = {
    datacenter: Flags.string({ aliases: ['dc'], summary: 'Its datacenter' }),
    class: Flags.string({ aliases: ['node-class'], summary: 'Its class' }),
    pool: Flags.string({ aliases: ['node-pool'], summary: 'Its node pool, which is made if need be' }),
    meta: Flags.string({
      multiple: true,
      multipleNonGreedy: true,
      helpValue: 'KEY=VALUE',
      summary: 'A piece of metadata',
    }),
    attribute: Flags.string({
      aliases: ['attr'],
      multiple: true,
      multipleNonGreedy: true,
      helpValue: 'KEY=VALUE',
      summary: 'An attribute that names its site, such as unique.hostname. None that is measured',
    }),
    id: Flags.string({ helpValue: 'UUID', summary: 'Its id' }),
    cpu: Flags.integer({ min: 1, helpValue: 'MHZ', summary: 'The CPU that it offers' }),
    memory: Flags.integer({ min: 1, helpValue: 'MB', summary: 'The memory that it offers' }),
    'docker-host': Flags.string({
      helpValue: 'unix:///PATH',
      summary: "Its own Docker engine (default: the agent's)",
    }),
    json: Flags.boolean({ summary: 'Print the node as JSON' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { ID, Name } = await addNode(this.api, {
      ID: flags.id,
      Name: args.name,
      Datacenter: flags.datacenter,
      NodeClass: flags.class,
      NodePool: flags.pool,
      Meta: flags.meta && parseAssignments('meta', flags.meta),
      Attributes: flags.attribute && parseAssignments('attribute', flags.attribute),
      CPU: flags.cpu,
      MemoryMB: flags.memory,
      DockerHost: flags['docker-host'],
    });
    if (flags.json) this.printJson(await this.api.get(`/v1/node/${ID}`));
    else this.print(`Node ${Name} (${shortId(ID)}) is ready. Remove it with: ${this.suggest('node remove', Name)}`);
  }
}
