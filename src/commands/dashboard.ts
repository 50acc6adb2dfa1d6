import { ApiCommand } from '../cli/api-command.ts';
import { unlessInterrupted } from '../cli/interrupt.ts';
import { runDashboard, snapshotOf } from '../dashboard/run.ts';

export default class Dashboard extends ApiCommand<typeof Dashboard> {
  static override summary = 'Watch the live allocations, failures first';
  static override description = 'Without a terminal, it prints one snapshot.';
  static override examples = ['<%= config.bin %> dashboard', "<%= config.bin %> dashboard -namespace '*'"];

  async run(): Promise<void> {
    const subject = {
      name: this.api.endpoint.name,
      suggest: this.suggest,
      suggestFor: this.suggestFor.bind(this),
      spansNamespaces: this.api.spansNamespaces,
    };
    if (process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb') {
      await unlessInterrupted((signal) => runDashboard(this.api, subject, signal));
    } else this.print(await snapshotOf(this.api, subject));
  }
}
