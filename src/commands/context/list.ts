import { sortBy } from '../../base/collections.ts';
import { ContextCommand } from '../../cli/context-command.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { readContexts } from '../../client/contexts/context-file.ts';
import { defaultTarget } from '../../client/contexts/target.ts';
import { LOCAL_CONTEXT, shownContext } from '../../model/cluster/context.ts';
import { formatContexts } from '../../render/cluster/contexts.ts';

export default class ContextList extends ContextCommand<typeof ContextList> {
  static override summary = 'List the contexts, and mark the one in use';
  static override examples = ['<%= config.bin %> context list'];
  static override flags = outputFlags;

  async run(): Promise<void> {
    const { current, named } = readContexts();
    const inUse = defaultTarget()?.context;
    const others = sortBy(named, ([name]) => name).map(([name, context]) => shownContext(name, context, inUse));
    this.show([shownContext(LOCAL_CONTEXT, {}, inUse), ...others], formatContexts);
    if (inUse === undefined) this.warnIfOverruled(current);
  }
}
