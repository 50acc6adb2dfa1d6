import { sortBy } from '../base/collections.ts';
import type { ServerMember, ServerMembers } from '../model/cluster/member.ts';
import type { Api } from './api/api.ts';
import { ifAvailable } from './api/unless.ts';

/** The servers by name. As in the JSON of Nomad's CLI, the tag `Leader` says whether each leads its region. */
export async function listMembers(api: Api): Promise<ServerMember[]> {
  const { Members } = await api.get<ServerMembers>('/v1/agent/members');
  const regions = new Set(Members.filter(({ Status }) => Status === 'alive').map(({ Tags }) => Tags.region));
  const leaders = await Promise.all([...regions].map((region) => leaderOf(api, region)));
  return sortBy(Members, ({ Name }) => Name).map((member) => {
    const { rpc_addr: host = member.Addr, port = member.Port } = member.Tags;
    const isLeader = leaders.includes(`${host}:${port}`) || leaders.includes(`[${host}]:${port}`);
    return { ...member, Tags: { ...member.Tags, Leader: String(isLeader) } };
  });
}

/** A region without a leader answers with an error, and that is when the list is needed most. */
const leaderOf = (api: Api, region: string | undefined): Promise<string | undefined> =>
  ifAvailable(api.get<string>('/v1/status/leader', { region }));
