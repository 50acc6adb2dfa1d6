import { ContextCommand, contextArg } from '../../cli/context-command.ts';
import { removeContext } from '../../client/contexts/contexts.ts';

export default class ContextRemove extends ContextCommand<typeof ContextRemove> {
  static override summary = 'Forget a context and its token. The cluster is not touched';
  static override examples = ['<%= config.bin %> context remove staging'];
  static override args = { context: contextArg };

  async run(): Promise<void> {
    const { context } = this.input.args;
    await removeContext(context);
    this.print(`Removed context "${context}".`);
  }
}
