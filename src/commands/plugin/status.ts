import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { listCsiPlugins, readCsiPlugin } from '../../client/volumes/plugins.ts';
import { formatCsiPlugin, formatCsiPlugins } from '../../render/volumes/csi-plugins.ts';
import { systemClock } from '../../system/clock.ts';

export default class PluginStatus extends ApiCommand<typeof PluginStatus> {
  static override summary = 'List the CSI plugins, or show one with its health and allocations';
  static override examples = ['<%= config.bin %> plugin status', '<%= config.bin %> plugin status -verbose nfs'];
  static override args = { plugin: Args.string({ description: 'An id, or the start of one' }) };
  static override flags = {
    type: Flags.string({ summary: 'The kind of plugin; there is only one', options: ['csi'] }),
    short: Flags.boolean({ summary: 'For one plugin, show only the counts' }),
    verbose: Flags.boolean({ summary: 'Show whole ids, capabilities and topologies' }),
    ...outputFlags,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    if (args.plugin === undefined) {
      const plugins = await listCsiPlugins(this.api);
      return this.wantsData ? this.printData(plugins) : this.print(formatCsiPlugins(plugins));
    }
    const plugin = await readCsiPlugin(this.api, args.plugin);
    this.show(plugin, () => formatCsiPlugin(plugin, { ...flags, now: systemClock.now() }));
  }
}
