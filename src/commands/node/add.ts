import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { parseAssignments } from '../../cli/flags/assignments.ts';
import { repeatable } from '../../cli/flags/common-inputs.ts';
import { readEach } from '../../client/api/read-each.ts';
import { addNode, asOwner, resolveLocalNode } from '../../client/local/local-nodes.ts';
import { readNode } from '../../client/nodes/nodes.ts';
import { type LocalNode, MOST_LOCAL_NODES, type NodeChoices } from '../../model/nodes/local-node.ts';
import { shortId } from '../../model/record.ts';

export default class NodeAdd extends ApiCommand<typeof NodeAdd> {
  static override summary = 'Add a node to the local cluster';
  static override description =
    'Nodes share this machine. Each offers all of its CPU and memory, unless you give it less.';
  static override examples = [
    '<%= config.bin %> node add',
    '<%= config.bin %> node add -datacenter east -meta rack=r2 -memory 2048 edge1',
    '<%= config.bin %> node add -like web-17 -count 4 -meta rack=r9 spare',
  ];
  static override args = { name: Args.string({ description: 'Its name (default: node2, node3, ...)' }) };
  static override flags = {
    like: Flags.string({ helpValue: 'NODE', summary: 'Take what is not chosen from this node. A rehearsal needs it' }),
    count: Flags.integer({
      min: 1,
      max: MOST_LOCAL_NODES,
      exclusive: ['id'],
      summary: 'Add this many. A name gets 1, 2, ... after it',
    }),
    datacenter: Flags.string({ aliases: ['dc'], summary: 'Its datacenter' }),
    class: Flags.string({ aliases: ['node-class'], summary: 'Its class' }),
    pool: Flags.string({ aliases: ['node-pool'], summary: 'Its node pool, which is made if need be' }),
    meta: Flags.string({
      ...repeatable,
      helpValue: 'KEY=VALUE',
      summary: 'A piece of metadata',
    }),
    attribute: Flags.string({
      ...repeatable,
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
    const choices: NodeChoices = {
      ID: flags.id,
      Datacenter: flags.datacenter,
      NodeClass: flags.class,
      NodePool: flags.pool,
      Meta: flags.meta && parseAssignments('meta', flags.meta),
      Attributes: flags.attribute && parseAssignments('attribute', flags.attribute),
      CPU: flags.cpu,
      MemoryMB: flags.memory,
      DockerHost: flags['docker-host'],
    };
    const model = flags.like ? (await resolveLocalNode(await asOwner(this.api), flags.like)).record : undefined;
    const added: LocalNode[] = [];
    for (let number = 1; number <= (flags.count ?? 1); number++) {
      const Name = args.name && flags.count !== undefined ? `${args.name}${number}` : args.name;
      added.push(await addNode(this.api, { ...choices, Name }, model?.ID));
    }
    await this.#show(added);
  }

  async #show(nodes: readonly LocalNode[]): Promise<void> {
    const { flags } = this.input;
    if (flags.json) {
      const whole = await readEach(nodes, ({ ID }) => readNode(this.api, ID));
      return this.printJson(flags.count === undefined ? whole[0] : whole);
    }
    for (const { ID, Name } of nodes)
      this.print(`Node ${Name} (${shortId(ID)}) is ready. Remove it with: ${this.suggest('node remove', Name)}`);
  }
}
