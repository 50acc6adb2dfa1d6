import { sortedEntries } from '../base/collections.ts';
import { ApiCommand } from '../cli/api-command.ts';
import { outputFlags } from '../cli/flags/output-flags.ts';
import { indent, printableLines } from '../render/text/layout.ts';

interface AgentSelf {
  readonly stats: Readonly<Record<string, Readonly<Record<string, string>>>>;
}

export default class AgentInfo extends ApiCommand<typeof AgentInfo> {
  static override summary = 'Show what the agent that answers says of itself';
  static override examples = ['<%= config.bin %> agent-info', "<%= config.bin %> agent-info -t '{{.member.Name}}'"];
  static override flags = outputFlags;

  async run(): Promise<void> {
    this.show(await this.api.get<AgentSelf>('/v1/agent/self'), formatStats);
  }
}

const formatStats = ({ stats }: AgentSelf): string =>
  printableLines(
    sortedEntries(stats)
      .flatMap(([part, values]) => [part, ...sortedEntries(values).map((pair) => indent(pair.join(' = ')))])
      .join('\n'),
  );
