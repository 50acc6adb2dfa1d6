import { hostAndPort } from '../../base/address.ts';
import { toTimestamp } from '../../base/time.ts';
import { NOMAD_VERSION, VERSION } from '../../base/version.ts';
import type { ServerMember, ServerMembers } from '../../model/cluster/member.ts';
import { localNodesOf } from '../../server/nodes/local-nodes.ts';
import type { Server } from '../../server/server.ts';
import { settingOf } from '../../server/settings.ts';
import { regionsOf } from '../../server/supplies.ts';
import { anyone, asOperator, management, onAgent, onNodes } from '../needs.ts';
import { type Route, route } from '../route.ts';

/** There is no Raft, but clients show this and compare it. */
const RAFT_VERSION = '3';

/** How the agent presents itself: as a Nomad cluster of one server. */
export interface AgentIdentity {
  readonly name: string;
  readonly datacenter: string;
  /** Of the TCP listener, which can move. */
  readonly address: () => { readonly host: string; readonly port: number };
  readonly hasAcls: boolean;
}

export function agentRoutes({ name, datacenter, address, hasAcls }: AgentIdentity): Route[] {
  const leader = (): string => hostAndPort(address());
  const member = (server: Server): ServerMember => ({
    Name: `${name}.${server.options.region}`,
    Addr: address().host,
    Port: address().port,
    Status: 'alive',
    Tags: {
      id: idOf(server),
      role: 'nomad',
      region: server.options.region,
      dc: datacenter,
      build: NOMAD_VERSION,
      nomadish: VERSION,
      raft_vsn: RAFT_VERSION,
      rpc_addr: address().host,
      port: String(address().port),
    },
  });
  const members = (server: Server): ServerMembers => ({
    ServerName: name,
    ServerRegion: server.options.region,
    ServerDC: datacenter,
    Members: [member(server)],
  });
  const self = (server: Server): object => ({
    config: {
      NodeName: name,
      Region: server.options.region,
      Datacenter: datacenter,
      ACL: { Enabled: hasAcls },
      UI: { Enabled: false, ShowCLIHints: false },
      Version: { Version: NOMAD_VERSION },
    },
    member: member(server),
    stats: { client: { node_id: localNodesOf(server.state)[0]?.ID }, nomad: { leader: 'true', leader_addr: leader() } },
  });
  const peer = (server: Server) => ({ ID: idOf(server), Address: leader(), Leader: true, Voter: true });
  const raft = (server: Server): object => ({
    Index: 0,
    Servers: [{ ...peer(server), Node: member(server).Name, RaftProtocol: RAFT_VERSION }],
  });
  const autopilotHealth = (server: Server): object => ({
    Healthy: true,
    FailureTolerance: 0,
    Leader: idOf(server),
    Voters: [idOf(server)],
    Servers: [
      {
        ...peer(server),
        Name: member(server).Name,
        Healthy: true,
        SerfStatus: 'alive',
        Version: NOMAD_VERSION,
        LastContact: '0s',
        LastTerm: 1,
        LastIndex: server.index,
        StableSince: toTimestamp(server.startedAt),
      },
    ],
  });

  return [
    route('GET /v1/agent/health', anyone, (request) => ({ json: health(request.query.getAll('type')) })),
    route('GET /v1/status/leader', anyone, () => ({ json: leader() })),
    route('GET /v1/status/peers', anyone, () => ({ json: [leader()] })),
    route('GET /v1/regions', anyone, (_, server) => ({ json: regionsOf(server).sort() })),
    route('GET /v1/agent/members', onNodes('read'), (_, server) => ({ json: members(server) })),
    route('GET /v1/agent/self', onAgent('read'), (_, server) => ({ json: self(server) })),
    route('GET /v1/agent/servers', onAgent('read'), () => ({ json: [leader()] })),
    route('GET /v1/operator/raft/configuration', management, (_, server) => ({ json: raft(server) })),
    route('GET /v1/operator/autopilot/health', asOperator('read'), (_, server) => ({ json: autopilotHealth(server) })),
  ];
}

const idOf = (server: Server): string => settingOf(server, 'clusterId') ?? '';

/** An agent that answers is well in both of its roles. */
function health(asked: readonly string[]): object {
  const roles = ['server', 'client'].filter((role) => asked.length === 0 || asked.includes(role));
  return Object.fromEntries(roles.map((role) => [role, { ok: true, message: 'ok' }]));
}
