// The agent's configuration file. Its words are those of Nomad's, so that a file written for one serves the other.

import { isAbsolute } from 'node:path';
import { LOG_LEVELS } from '../../base/log.ts';
import { MINUTE } from '../../base/time.ts';
import { attr, block, label, many, one } from '../../jobspec/fields.ts';
import { bool, duration, integerIn, natural, text, textList, textMap, word } from '../../jobspec/kinds.ts';
import { must, oneOf } from '../../jobspec/rules.ts';
import { DEFAULT_TOKEN_LIFETIMES } from '../../model/access/acl.ts';
import { DEFAULT_RETENTION } from '../../model/cluster/collection.ts';
import { NODE_RULES } from '../../model/nodes/local-node.ts';
import { isCidr } from '../../runtime/host/networks.ts';
import { artifactSettings } from './artifact.ts';
import { listenerFields, ONE_MACHINE } from './listener.ts';
import { alwaysOn, plugin } from './plugins.ts';
import { telemetry } from './telemetry.ts';
import { vault } from './vault.ts';

const port = integerIn(1, 65535);
const PORT_RANGES = /^(\s*\d+(-\d+)?\s*(,|$))*$/;
const AT_ONCE = 'A change to a token, policy or role takes effect at once.';

const reservedPorts = attr('reserved_ports', text, {
  check: must((ranges) => PORT_RANGES.test(ranges), 'reserved_ports must be ports and ranges, such as "22,8000-8010"'),
});

const hostNetwork = block({
  Name: label(),
  CIDR: attr('cidr', text, {
    check: must((cidr) => cidr === '' || isCidr(cidr), 'cidr must be a block of addresses, such as "10.0.0.0/8"'),
  }),
  Interface: attr('interface', text),
  ReservedPorts: reservedPorts,
});

const hostVolume = block({
  Name: label(),
  Path: attr('path', text, { check: must(isAbsolute, 'A host_volume needs a path that is absolute') }),
  ReadOnly: attr('read_only', bool),
});

const reserved = block({
  cpuMhz: attr('cpu', natural),
  memoryMb: attr('memory', natural),
  diskMb: attr('disk', natural),
  ports: reservedPorts,
});

const positive = must((length: number) => length > 0, 'A threshold or interval must be longer than zero');
const percentage = integerIn(1, 100);

const client = block({
  enabled: alwaysOn('The client'),
  nodeClass: attr('node_class', text),
  nodePool: attr('node_pool', text, { check: NODE_RULES.NodePool }),
  meta: attr('meta', textMap),
  cpuMhz: attr('cpu_total_compute', natural),
  memoryMb: attr('memory_total_mb', natural),
  networkInterface: attr('network_interface', text),
  hostNetworks: many('host_network', hostNetwork),
  hostVolumes: many('host_volume', hostVolume),
  minDynamicPort: attr('min_dynamic_port', port, { default: 20_000 }),
  maxDynamicPort: attr('max_dynamic_port', port, { default: 32_000 }),
  reserved: one('reserved', reserved, { always: true }),
  maxFolders: attr('gc_max_allocs', natural, { default: 1000 }),
  diskPercent: attr('gc_disk_usage_threshold', percentage, { default: 95 }),
  inodePercent: attr('gc_inode_usage_threshold', percentage, { default: 95 }),
  collectionInterval: attr('gc_interval', duration, { default: MINUTE, check: positive }),
  parallelDestroys: attr('gc_parallel_destroys', natural, { ignored: 'Folders are removed one at a time.' }),
  artifacts: one('artifact', artifactSettings, { always: true }),
  servers: attr('servers', textList, { ignored: ONE_MACHINE }),
});

const threshold = (name: string) => attr(name, duration, { default: DEFAULT_RETENTION, check: positive });

const isIssuer = (url: string): boolean => /^https?:\/\/[^?#\s]+$/.test(url) && URL.canParse(url);

const server = block({
  jobs: threshold('job_gc_threshold'),
  evaluations: threshold('eval_gc_threshold'),
  batchEvaluations: threshold('batch_eval_gc_threshold'),
  deployments: threshold('deployment_gc_threshold'),
  nodes: threshold('node_gc_threshold'),
  sweepInterval: attr('job_gc_interval', duration, { default: 5 * MINUTE, check: positive }),
  oidcIssuer: attr('oidc_issuer', text, {
    check: must((url) => url === '' || isIssuer(url), 'oidc_issuer must be an http or https URL with no query'),
  }),
  enabled: alwaysOn('The server'),
  bootstrapExpect: attr('bootstrap_expect', natural, { ignored: ONE_MACHINE }),
});

const acl = block({
  /** Unset is on, but more lenient with templates. */
  enabled: attr('enabled', bool, { default: null }),
  sharesHostAccess: attr('share_host_access', bool),
  shortest: attr('token_min_expiration_ttl', duration, { default: DEFAULT_TOKEN_LIFETIMES.shortest, check: positive }),
  longest: attr('token_max_expiration_ttl', duration, { default: DEFAULT_TOKEN_LIFETIMES.longest, check: positive }),
  tokenCache: attr('token_ttl', duration, { ignored: AT_ONCE }),
  policyCache: attr('policy_ttl', duration, { ignored: AT_ONCE }),
  roleCache: attr('role_ttl', duration, { ignored: AT_ONCE }),
});

export const agentFile = block({
  name: attr('name', text, { check: NODE_RULES.Name }),
  region: attr('region', text, { ifEmpty: 'global' }),
  datacenter: attr('datacenter', text, { check: NODE_RULES.Datacenter }),
  dataFolder: attr('data_dir', text),
  ...listenerFields,
  logLevel: attr('log_level', word(), {
    ifEmpty: 'info',
    check: (level) => oneOf(LOG_LEVELS, 'Unknown log_level')(level.toLowerCase()),
  }),
  client: one('client', client, { always: true }),
  server: one('server', server, { always: true }),
  acl: one('acl', acl, { always: true }),
  plugins: many('plugin', plugin),
  vaults: many('vault', vault),
  telemetry: one('telemetry', telemetry),
  updateCheck: attr('disable_update_check', bool, { ignored: 'nomadish never checks for updates.' }),
});
