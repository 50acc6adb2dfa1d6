import { randomBytes } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Args, Flags } from '@oclif/core';
import chalk from 'chalk';
import { storeCopy } from '../../agent/store-copy.ts';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { unlessInterrupted } from '../../cli/interrupt.ts';
import { whenRehearsalIsNoticed } from '../../client/contexts/rehearsal.ts';
import { assertMayImportInto, fillAtOnce } from '../../client/import/destination.ts';
import { readCluster } from '../../client/import/read-cluster.ts';
import { currentHome } from '../../client/local/home.ts';
import { formatImport } from '../../render/cluster/rehearsal.ts';

export default class ClusterImport extends ApiCommand<typeof ClusterImport> {
  static override summary = 'Copy a real cluster into a home of its own, to rehearse on';
  static override description =
    "It only reads, from every namespace that the token may read. Variables, tokens, environment values, template bodies and registry credentials stay behind. The copy's nodes and tasks are simulated, so nothing runs.";
  static override examples = [
    '<%= config.bin %> cluster import -address https://nomad.example.com:4646 ./rehearsal',
    '<%= config.bin %> cluster import -replace ./rehearsal',
  ];
  static override args = { home: Args.string({ description: 'The folder for the copy (default: NOMADISH_HOME)' }) };
  static override flags = { replace: Flags.boolean({ summary: 'Discard the rehearsal that the folder holds' }) };

  protected override readonly mayLeaveRehearsal = true;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    if (!flags.address) {
      throw new UserError('There is no cluster to import.', {
        code: 'invalid',
        next: 'Name the real one with -address, NOMAD_ADDR or -context.',
      });
    }
    const home = currentHome(args.home);
    const choices = { replace: Boolean(flags.replace) };
    assertMayImportInto(home, choices);
    const onStep = (step: string): void => this.note(chalk.dim(`${step}...`));
    let isDone = false;
    await unlessInterrupted(async (signal) => {
      const key = randomBytes(32);
      const copy = await readCluster(this.api, { key, signal, onStep });
      onStep('Writing the copy');
      // The copy that is being replaced answers once more, and is not to be announced.
      whenRehearsalIsNoticed(undefined);
      await fillAtOnce(home, choices, async (draft) => {
        await storeCopy(draft, copy, key);
        // A signal that came during the write is heard only now.
        await nextTurn();
        signal.throwIfAborted();
      });
      isDone = true;
      this.print(formatImport(copy, home.folder));
    });
    if (!isDone) this.note('Nothing was imported.');
  }
}
