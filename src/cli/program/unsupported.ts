// The commands and flags of Nomad's that are left out on purpose, and what to do without them.

import { UserError } from '../../base/errors.ts';

const ENTERPRISE = "It is part of Nomad Enterprise. Use Nomad's own CLI for that.";
const ON_A_REAL_CLUSTER = "On a real cluster, use Nomad's own CLI.";
const ALWAYS_WITH_KEYS = `A snapshot of the local cluster always holds its keys. ${ON_A_REAL_CLUSTER}`;
const ONE_SERVER = `The local agent is the only server, and its nodes run inside it. ${ON_A_REAL_CLUSTER}`;
const TOKENS = `Make a token with: nomadish acl token create\n${ON_A_REAL_CLUSTER}`;
const DASHBOARD = 'Watch the cluster with: nomadish dashboard';
const STARTER = 'Write the one starter with "nomadish job init". The package has more in its examples folder.';

const inAgentFile = (setting: string): string => `Set ${setting} in the file of -config.`;

/** A topic stands for all the commands under it. */
export const UNSUPPORTED_COMMANDS: Readonly<Record<string, string>> = {
  'acl auth-method': TOKENS,
  'acl binding-rule': TOKENS,
  'alloc pause': ENTERPRISE,
  config: 'The agent checks its file as it starts: nomadish agent -config FILE',
  'deployment unblock': ENTERPRISE,
  license: ENTERPRISE,
  login: TOKENS,
  'monitor export': "Read the local agent's log with: nomadish cluster logs",
  'node config': 'List the servers with: nomadish server members',
  'node identity': ONE_SERVER,
  'node intro': ONE_SERVER,
  'operator autopilot': "See the servers' health with: nomadish operator api /v1/operator/autopilot/health",
  'operator client-state': 'See what a node runs with: nomadish node status NODE',
  'operator debug': 'Check this machine with "nomadish doctor", and read the log with "nomadish cluster logs".',
  'operator gossip': ONE_SERVER,
  'operator metrics': 'Read them with: nomadish operator api /v1/metrics',
  'operator raft': `List the servers with: nomadish server members\n${ON_A_REAL_CLUSTER}`,
  'operator root': `The local cluster's keys are files in its home, and are not rotated. ${ON_A_REAL_CLUSTER}`,
  'operator snapshot redact': ALWAYS_WITH_KEYS,
  'operator snapshot state': 'See what one holds with: nomadish operator snapshot inspect FILE',
  'operator utilization': ENTERPRISE,
  quota: ENTERPRISE,
  recommendation: ENTERPRISE,
  sentinel: ENTERPRISE,
  'server force-leave': ONE_SERVER,
  'server join': ONE_SERVER,
  setup: `The local cluster stands in for Consul and Vault, with nothing to set up. ${ON_A_REAL_CLUSTER}`,
  tls: "Make certificates with openssl, or with Nomad's own CLI.",
  ui: DASHBOARD,
  'volume snapshot': "Use the storage's own tools for that.",
};

/** A flag that ends in `*` stands for all that begin so. The first row that matches counts. */
const UNSUPPORTED_FLAGS: readonly (readonly [commands: RegExp, flags: string, next: string])[] = [
  [/./, 'ui', DASHBOARD],
  [/^job (run|plan|validate)$/, 'policy-override consul-namespace vault-namespace', ENTERPRISE],
  [/^job stop$/, 'global', ENTERPRISE],
  [/^job init$/, 'connect template list-templates', STARTER],
  [/^operator api$/, 'dryrun', 'See the request as it is sent with -verbose.'],
  [/^operator snapshot save$/, 'redact', ALWAYS_WITH_KEYS],
  [/^var lock$/, 'max-retry', 'A renewal that fails is tried again for as long as the lock lasts.'],
  [/^agent$/, 'dev dev-* server client', 'Leave it out: the agent is always both a server and a client.'],
  [/^agent$/, 'bootstrap-expect encrypt join rejoin retry-* raft-protocol servers client-intro-token', ONE_SERVER],
  [/^agent$/, 'acl-*', 'Leave it out: ACLs are on by default. Get a token with: nomadish cluster env'],
  [/^agent$/, 'bind', inAgentFile('bind_addr')],
  [/^agent$/, 'dc', inAgentFile('datacenter')],
  [/^agent$/, 'node', inAgentFile('name')],
  [/^agent$/, 'region', inAgentFile('region')],
  [/^agent$/, 'log-level', inAgentFile('log_level')],
  [/^agent$/, 'log-* eventlog*', 'Follow the log as JSON with: nomadish monitor -json'],
  [/^agent$/, 'node-class node-pool meta network-interface', inAgentFile('that in the client block,')],
  [/^agent$/, 'network-speed preferred-address-family', inAgentFile("the client block's network_interface")],
  [/^agent$/, 'state-dir alloc-dir host-volumes-dir', 'Everything is kept in one folder. Choose it with -data-dir.'],
  [/^agent$/, 'plugin-dir host-volume-plugin-dir', 'Leave it out: drivers and host volume plugins are built in.'],
  [/^agent$/, 'consul-*', "Leave it out: the agent's own catalog stands in for Consul."],
  [/^agent$/, 'vault-*', inAgentFile('a vault block')],
];

const refusal = (what: string, next: string): UserError =>
  new UserError(`${what} is not supported by nomadish.`, { code: 'unsupported', next });

/** `words` are a command line, without the program's name. */
export function assertSupported(words: readonly string[]): void {
  for (const [command, next] of Object.entries(UNSUPPORTED_COMMANDS)) {
    if (command.split(' ').every((word, at) => words[at] === word)) throw refusal(`"${command}"`, next);
  }
}

/** For a flag that the command lacks. Undefined unless it is one of Nomad's. */
export function unsupportedFlag(command: string, flag: string): UserError | undefined {
  const covers = (name: string): boolean => (name.endsWith('*') ? flag.startsWith(name.slice(0, -1)) : flag === name);
  const row = UNSUPPORTED_FLAGS.find(([commands, flags]) => commands.test(command) && flags.split(' ').some(covers));
  return row && refusal(`-${flag}`, row[2]);
}
