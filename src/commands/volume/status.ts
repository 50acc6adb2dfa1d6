import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { verboseFlag } from '../../cli/flags/common-inputs.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { typeFlag } from '../../cli/flags/volume-flags.ts';
import { unless } from '../../client/api/unless.ts';
import { resolveNode } from '../../client/lookup/resolve.ts';
import { resolveVolume } from '../../client/lookup/resolve-volume.ts';
import { listNodes } from '../../client/nodes/nodes.ts';
import { listCsiVolumes, listHostVolumes, readCsiVolume, readHostVolume } from '../../client/volumes/volumes.ts';
import { paragraphs } from '../../render/text/layout.ts';
import { formatCsiVolume, formatCsiVolumes } from '../../render/volumes/csi-volumes.ts';
import { formatHostVolume, formatHostVolumes, type VolumesView } from '../../render/volumes/volumes.ts';
import { systemClock } from '../../system/clock.ts';

export default class VolumeStatus extends ApiCommand<typeof VolumeStatus> {
  static override summary = 'List the dynamic host volumes and CSI volumes, or show one';
  static override description =
    'Host volumes from the agent\'s configuration or from "cluster fit" are shown by "node status".';
  static override examples = ['<%= config.bin %> volume status', '<%= config.bin %> volume status data'];
  static override args = { volume: Args.string({ description: 'A name, or the start of an id' }) };
  static override flags = {
    type: typeFlag,
    node: Flags.string({ summary: 'List only those on this node' }),
    'node-pool': Flags.string({ summary: 'List only those in this pool', helpValue: 'POOL' }),
    short: Flags.boolean({ summary: 'Leave out the allocations' }),
    verbose: verboseFlag,
    ...outputFlags,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    if (args.volume === undefined) return this.#list();
    const { record } = await resolveVolume(this.api, args.volume, flags.type);
    if (record.Type === 'csi') return this.#show(await readCsiVolume(this.api, record), formatCsiVolume);
    return this.#show(await readHostVolume(this.api, record), formatHostVolume);
  }

  async #show<Volume>(volume: Volume, format: (volume: Volume, view: VolumesView) => string): Promise<void> {
    if (this.wantsData) this.printData(volume);
    else this.print(format(volume, await this.#view()));
  }

  async #list(): Promise<void> {
    const { type, node, 'node-pool': node_pool } = this.input.flags;
    const node_id = node && (await resolveNode(this.api, node)).record.ID;
    if (type === 'csi') return this.#show(await listCsiVolumes(this.api, { node_id }), formatCsiVolumes);
    const [host, csi = []] = await Promise.all([
      listHostVolumes(this.api, { node_id, node_pool }),
      // They are in no pool.
      type || node_pool ? [] : unless('forbidden', listCsiVolumes(this.api, { node_id })),
    ]);
    if (this.wantsData) this.printData([...host, ...csi]);
    else this.print(paragraphs(formatHostVolumes(host, await this.#view()), csi.length > 0 && formatCsiVolumes(csi)));
  }

  async #view(): Promise<VolumesView> {
    const { verbose, short } = this.input.flags;
    const nodes = await listNodes(this.api).catch(() => []);
    return { now: systemClock.now(), verbose, short, nodeNames: new Map(nodes.map(({ ID, Name }) => [ID, Name])) };
  }
}
