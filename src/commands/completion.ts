import { Args } from '@oclif/core';
import { BaseCommand } from '../cli/base-command.ts';
import { SCRIPTS } from '../cli/completion/scripts.ts';

export default class Completion extends BaseCommand<typeof Completion> {
  static override summary = 'Print the script that makes Tab complete in your shell';
  static override description =
    'It completes commands, flags, files, and the names in a cluster that runs. In zsh, it must come after compinit.';
  static override examples = [
    '<%= config.bin %> completion bash >> ~/.bashrc',
    '<%= config.bin %> completion zsh >> ~/.zshrc',
    '<%= config.bin %> completion fish > ~/.config/fish/completions/nomadish.fish',
  ];
  static override args = {
    shell: Args.string({ required: true, options: Object.keys(SCRIPTS), description: 'One of bash, zsh and fish' }),
  };

  async run(): Promise<void> {
    this.print(SCRIPTS[this.input.args.shell as keyof typeof SCRIPTS]);
  }
}
