import type { ServerMember } from '../../model/cluster/member.ts';
import { type Column, formatPairs, printable, table } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';

export function formatMembers(members: readonly ServerMember[], { verbose = false } = {}): string {
  const tag = (title: string, name: string): Column<ServerMember> => ({
    title,
    cell: ({ Tags }) => printable(Tags[name] ?? ''),
  });
  const ifVerbose = (column: Column<ServerMember>): Column<ServerMember>[] => (verbose ? [column] : []);
  return table(members, [
    { title: 'Name', cell: ({ Name }) => printable(Name) },
    { title: 'Address', cell: ({ Addr }) => Addr },
    { title: 'Port', cell: ({ Port }) => Port },
    { title: 'Status', cell: ({ Status }) => formatStatus(Status) },
    tag('Leader', 'Leader'),
    ...ifVerbose({ title: 'Protocol', cell: ({ ProtocolCur }) => ProtocolCur ?? '' }),
    tag('Raft Version', 'raft_vsn'),
    tag('Build', 'build'),
    tag('Datacenter', 'dc'),
    tag('Region', 'region'),
    ...ifVerbose({ title: 'Tags', cell: ({ Tags: { Leader: _, ...tags } }) => formatPairs(tags) }),
  ]);
}
