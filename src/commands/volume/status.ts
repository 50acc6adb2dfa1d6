import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { assertHostType, typeFlag } from '../../cli/volume-flags.ts';
import { listNodes } from '../../client/nodes.ts';
import { resolveHostVolume, resolveNode } from '../../client/resolve.ts';
import { listHostVolumes, readHostVolume } from '../../client/volumes.ts';
import { formatHostVolume, formatHostVolumes, type VolumesView } from '../../render/volumes.ts';
import { systemClock } from '../../system/clock.ts';

export default class VolumeStatus extends ApiCommand<typeof VolumeStatus> {
  static override summary = 'List the dynamic host volumes, or show one';
  static override description = 'Those from the agent\'s configuration are shown by "node status".';
  static override examples = ['<%= config.bin %> volume status', '<%= config.bin %> volume status data'];
  static override args = { volume: Args.string({ description: 'A name, or the start of an id' }) };
  static override flags = {
    type: typeFlag,
    node: Flags.string({ summary: 'List only those on this node' }),
    'node-pool': Flags.string({ summary: 'List only those in this pool', helpValue: 'POOL' }),
    short: Flags.boolean({ summary: 'Leave out the allocations' }),
    verbose: Flags.boolean({ summary: 'Show whole ids' }),
    json: Flags.boolean({ summary: 'Print JSON' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    assertHostType(flags);
    if (args.volume === undefined) return this.#list();
    const volume = await readHostVolume(this.api, (await resolveHostVolume(this.api, args.volume)).record);
    if (flags.json) this.printJson(volume);
    else this.print(formatHostVolume(volume, await this.#view()));
  }

  async #list(): Promise<void> {
    const { flags } = this.input;
    const node_id = flags.node && (await resolveNode(this.api, flags.node)).record.ID;
    const volumes = await listHostVolumes(this.api, { node_id, node_pool: flags['node-pool'] });
    if (flags.json) this.printJson(volumes);
    else this.print(formatHostVolumes(volumes, await this.#view()));
  }

  async #view(): Promise<VolumesView> {
    const { verbose, short } = this.input.flags;
    const nodes = await listNodes(this.api).catch(() => []);
    return { now: systemClock.now(), verbose, short, nodeNames: new Map(nodes.map(({ ID, Name }) => [ID, Name])) };
  }
}
