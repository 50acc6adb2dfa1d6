import chalk from 'chalk';
import { fromTimestamp } from '../../base/time.ts';
import { quoteWord } from '../../base/words.ts';
import type { AgentEnvironment, AgentStatus, Dormancy } from '../../model/cluster/local-cluster.ts';
import type { Rehearsal } from '../../model/cluster/rehearsal.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import { formatNodes } from '../nodes/nodes.ts';
import { fields, paragraphs, section } from '../text/layout.ts';
import { formatTime } from '../text/units.ts';
import { describeRehearsal } from './rehearsal.ts';

export const formatCluster = (
  { Address, ConsulAddress, Home, Pid, Version, StartedAt, Warning, Rehearsal }: AgentStatus,
  nodes: readonly NodeStub[],
): string =>
  paragraphs(
    fields({
      Status: 'running',
      Rehearsal: Rehearsal && describeRehearsal(Rehearsal),
      Address,
      'Consul API': ConsulAddress,
      Home,
      Pid,
      Version,
      Started: formatTime(fromTimestamp(StartedAt) ?? 0),
    }),
    section('Nodes', formatNodes(nodes)),
    Warning && chalk.yellow(`Warning: ${Warning}`),
  );

const ADVICE: Readonly<Record<Dormancy, string>> = {
  absent: 'There is no local cluster yet. The first command that needs one starts it.',
  down: 'Start it, and its jobs, with: nomadish cluster up',
  unattended: 'No agent runs, though tasks may still. The next command starts one, which finds them again.',
};

export const formatDormantCluster = (Status: Dormancy, Home: string, rehearsal?: Rehearsal): string =>
  paragraphs(
    fields({ Status, Rehearsal: rehearsal && describeRehearsal(rehearsal), Home }),
    rehearsal && Status === 'unattended' ? 'No agent runs. The next command starts one.' : ADVICE[Status],
  );

export const formatExports = (environment: AgentEnvironment): string =>
  Object.entries(environment)
    .map(([name, value]) => `export ${name}=${quoteWord(value)}`)
    .join('\n');
