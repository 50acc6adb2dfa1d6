import { Args, Flags } from '@oclif/core';
import { ListCommand, listFlags } from '../../cli/list-command.ts';
import { instancesWithHealth } from '../../client/allocations/present-health.ts';
import { namespacesOfService, readService, serviceNames } from '../../client/services.ts';
import { formatInstances, formatUnknownService } from '../../render/services.ts';

export default class ServiceInfo extends ListCommand<typeof ServiceInfo> {
  static override summary = 'Show where the instances of a service listen';
  static override examples = [
    '<%= config.bin %> service info web',
    `<%= config.bin %> service info -filter '"canary" not in Tags' web`,
    '<%= config.bin %> service info -per-page 20 -json web',
  ];
  static override args = { service: Args.string({ required: true, description: 'Its whole name' }) };
  static override flags = { ...listFlags, verbose: Flags.boolean({ summary: 'Show every field of each instance' }) };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const page = await readService(this.api, args.service, this.pageRequest);
    const rows = this.wantsData ? page.rows : await instancesWithHealth(this.api, page.rows);
    this.printPage({ ...page, rows }, () =>
      formatInstances(rows, { ...flags, withNamespace: this.api.spansNamespaces }),
    );
    if (page.rows.length > 0) return;
    const known = await serviceNames(this.api);
    if (known.includes(args.service)) return;
    const others = await namespacesOfService(this.api, args.service);
    this.note(formatUnknownService(args.service, known, others));
  }
}
