import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../cli/api-command.ts';
import { unlessInterrupted } from '../cli/interrupt.ts';
import type { Endpoint } from '../client/api/endpoint.ts';
import { findView } from '../dashboard/find-view.ts';
import { runDashboard } from '../dashboard/run.ts';
import { snapshotOf } from '../dashboard/snapshot.ts';

const PATIENCE_MS = 3000;

export default class Dashboard extends ApiCommand<typeof Dashboard> {
  static override summary = 'Watch and steer the cluster, failures first';
  static override description = 'Press ? for the keys. Without a terminal, it prints one snapshot.';
  static override examples = [
    '<%= config.bin %> dashboard',
    '<%= config.bin %> dashboard jobs',
    "<%= config.bin %> dashboard -readonly -namespace '*'",
  ];
  static override args = { view: Args.string({ description: 'The view to open on (default: allocations)' }) };
  static override flags = { readonly: Flags.boolean({ summary: 'Leave out every key that changes the cluster' }) };

  /** It shows an outage itself, and a note would tear the screen. */
  protected override get patience(): Endpoint['patience'] {
    return { totalMs: PATIENCE_MS };
  }

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const view = findView(args.view ?? 'allocations');
    const subject = { name: this.api.endpoint.name, suggestFor: this.suggestFor.bind(this) };
    const setting = { api: this.api, subject, view, isReadOnly: flags.readonly };
    if (process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb') {
      await unlessInterrupted((signal) => runDashboard(setting, signal));
    } else this.print(await snapshotOf(setting));
  }
}
