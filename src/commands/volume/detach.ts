import { Args } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { resolveNode } from '../../client/lookup/resolve.ts';
import { resolveVolume } from '../../client/lookup/resolve-volume.ts';
import { detachCsiVolume } from '../../client/volumes/csi-volumes.ts';
import { readCsiVolume } from '../../client/volumes/volumes.ts';
import type { CsiVolumeKey } from '../../model/volumes/csi-volume.ts';
import { printable } from '../../render/text/layout.ts';

export default class VolumeDetach extends ApiCommand<typeof VolumeDetach> {
  static override summary = 'Detach a CSI volume from a node on which nothing uses it any longer';
  static override description = 'That happens by itself. This tries again at once, and says what the plugin answers.';
  static override examples = ['<%= config.bin %> volume detach postgres node-2'];
  static override args = {
    volume: Args.string({ required: true, description: 'An id, or the start of one' }),
    node: Args.string({ required: true, description: 'A name, or the start of an id' }),
  };

  async run(): Promise<void> {
    const { args } = this.input;
    const { record } = await resolveVolume(this.api, args.volume, 'csi');
    const node = await this.#nodeId(record, args.node);
    await detachCsiVolume(this.api, record, node);
    this.print(printable(`Volume "${record.ID}" is detached from node ${args.node}`));
  }

  /** A node that was removed is known only to the volume's claims. */
  async #nodeId(volume: CsiVolumeKey, wanted: string): Promise<string> {
    const { Claims, Allocations } = await readCsiVolume(this.api, volume);
    const named = [...(Claims ?? []), ...(Allocations ?? [])].filter(
      ({ NodeID, NodeName }) => NodeName === wanted || (wanted !== '' && NodeID.startsWith(wanted)),
    );
    const [only, another] = new Set(named.map(({ NodeID }) => NodeID));
    return only && !another ? only : (await resolveNode(this.api, wanted)).record.ID;
  }
}
