import { ContextCommand, contextArg } from '../../cli/context-command.ts';
import { useContext } from '../../client/contexts/contexts.ts';

export default class ContextUse extends ContextCommand<typeof ContextUse> {
  static override summary = 'Send commands to this cluster from now on';
  static override description =
    'It holds in every shell. For one shell, set NOMADISH_CONTEXT; for one command, give -context. The "cluster" commands keep to the local cluster.';
  static override examples = ['<%= config.bin %> context use prod', '<%= config.bin %> context use local'];
  static override args = { context: contextArg };

  async run(): Promise<void> {
    const { context } = this.input.args;
    await useContext(context);
    this.print(`Switched to context "${context}".`);
    this.warnIfOverruled(context);
  }
}
