import { Args } from '@oclif/core';
import { ContextCommand } from '../../cli/context-command.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { contextNamed, readContexts } from '../../client/contexts/context-file.ts';
import { chooseTarget, defaultTarget } from '../../client/contexts/target.ts';
import { type ShownContext, shownContext } from '../../model/cluster/context.ts';
import { formatContext } from '../../render/cluster/contexts.ts';

export default class ContextShow extends ContextCommand<typeof ContextShow> {
  static override summary = 'Show where commands go now, or the settings of a context';
  static override description = 'Without a name, it takes the environment into account. It never prints a token.';
  static override examples = ['<%= config.bin %> context show', "<%= config.bin %> context show -t '{{.Name}}'"];
  static override args = { context: Args.string({ description: "A context's name" }) };
  static override flags = outputFlags;

  async run(): Promise<void> {
    const name = this.input.args.context;
    this.show(name === undefined ? inUse() : stored(name), formatContext);
  }
}

const stored = (name: string): ShownContext =>
  shownContext(name, contextNamed(readContexts(), name), defaultTarget()?.context);

/** It has no name if NOMAD_ADDR chooses the cluster. */
function inUse(): ShownContext {
  const { context = '', ...settings } = chooseTarget({});
  return shownContext(context, settings, context);
}
