import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import type { VolumeFile } from '../../cli/files/volume-file.ts';
import { repeatable } from '../../cli/flags/common-inputs.ts';
import { changeFlags } from '../../cli/flags/volume-flags.ts';
import { submitCsiVolume } from '../../client/volumes/csi-volumes.ts';
import { submitHostVolume, whenReady } from '../../client/volumes/volumes.ts';
import type { CsiVolumeSpec } from '../../model/volumes/csi-volume.ts';
import {
  DEFAULT_CAPABILITY,
  HOST_ACCESS_MODES,
  type HostVolumeSpec,
  MKDIR_PLUGIN,
} from '../../model/volumes/host-volume.ts';
import { printable } from '../../render/text/layout.ts';
import { formatVolumeWarnings } from '../../render/volumes/csi-volumes.ts';

export default class VolumeCreate extends ApiCommand<typeof VolumeCreate> {
  static override summary = 'Make a volume: a folder on one node, or storage from a CSI plugin';
  static override description = 'Give a file, as "volume init" writes, or just a -name for a plain folder.';
  static override examples = [
    '<%= config.bin %> volume create -name data',
    '<%= config.bin %> volume create volume.hcl',
  ];
  static override args = { file: Args.string({ description: 'The file, or - for standard input' }) };
  static override flags = {
    ...changeFlags,
    name: Flags.string({ summary: 'In place of a file: its name' }),
    node: Flags.string({ summary: 'With -name: the node (default: the first that lacks it)', dependsOn: ['name'] }),
    'access-mode': Flags.option({
      options: HOST_ACCESS_MODES,
      ...repeatable,
      summary: `With -name: a way in which jobs may use it (default: ${DEFAULT_CAPABILITY.AccessMode})`,
      dependsOn: ['name'],
    })(),
    detach: Flags.boolean({ summary: 'Do not wait until it is ready' }),
    verbose: Flags.boolean({ summary: 'Show its node too' }),
  };

  async run(): Promise<void> {
    const { flags } = this.input;
    const { type, spec } = await this.#wanted();
    if (type === 'csi') return this.#createCsi(spec);
    const volume = await submitHostVolume(this.api, 'create', spec, flags);
    this.print(`Created host volume ${printable(volume.Name)} with ID ${volume.ID}`);
    if (flags.detach) return;
    await whenReady(this.api, volume);
    const node = flags.verbose ? ` on node ${volume.NodeID}` : '';
    this.print(printable(`Volume "${volume.Name}" ready at ${volume.HostPath}${node}`));
  }

  async #createCsi(spec: CsiVolumeSpec): Promise<void> {
    const { Volumes, Warnings } = await submitCsiVolume(this.api, 'create', spec, this.input.flags);
    if (Warnings) this.note(formatVolumeWarnings(Warnings));
    for (const { ID, ExternalID } of Volumes ?? [])
      this.print(printable(`Created external volume ${ExternalID} with ID ${ID}`));
  }

  async #wanted(): Promise<VolumeFile | { type: 'host'; spec: Partial<HostVolumeSpec> }> {
    const { args, flags } = this.input;
    if ((args.file === undefined) === (flags.name === undefined))
      throw new UserError('Give either a volume file or -name.', { code: 'invalid' });
    if (args.file !== undefined) return (await import('../../cli/files/volume-file.ts')).readVolumeFile(args.file);
    const RequestedCapabilities = flags['access-mode']?.map((AccessMode) => ({ ...DEFAULT_CAPABILITY, AccessMode }));
    return {
      type: 'host',
      spec: { Name: flags.name, NodeID: flags.node, PluginID: MKDIR_PLUGIN, RequestedCapabilities },
    };
  }
}
