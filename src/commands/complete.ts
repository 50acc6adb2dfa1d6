import { Args, Flags } from '@oclif/core';
import { BaseCommand } from '../cli/base-command.ts';
import { answerTo } from '../cli/completion/answer.ts';

export default class Complete extends BaseCommand<typeof Complete> {
  static override hidden = true;
  static override summary = 'Tell a shell what may come next. The scripts of "completion" call it';
  static override examples = ["<%= config.bin %> complete -- 'nomadish job st'"];
  static override args = { line: Args.string({ required: true, description: 'The command line, up to the cursor' }) };
  static override flags = {
    replacing: Flags.string({ summary: 'For bash: the end of the line that it will replace' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    await this.config.load();
    const lines = await answerTo(args.line, this.config, flags.replacing);
    // A request that was given up on would keep the process, and so the shell, waiting.
    process.stdout.write(`${lines.join('\n')}\n`, () => process.exit());
  }
}
