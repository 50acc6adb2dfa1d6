import { expect, test } from 'vitest';
import { consulWarnings } from '../../../src/model/services/consul-warnings.ts';
import { buildJob } from '../../support/jobs.ts';

const Env = { DATABASE: 'postgres://me@db.service.consul:5432/shop' };
const docker = (config = {}) => ({ Driver: 'docker', Config: { image: 'app', ...config }, Env });
const warningsOf = (task, network?, hasDocker = true) =>
  consulWarnings(buildJob('shop', { task, group: { Networks: network && [network] } }), hasDocker);

test.each([
  [
    { Env },
    { Mode: 'bridge' },
    /^Task "main" of group "\w+" uses db\.service\.consul, which will not resolve there: raw_exec has/,
  ],
  [
    { Templates: [{ EmbeddedTmpl: 'host = a.db.service.dc1.consul;', DestPath: 'a' }] },
    null,
    /a\.db\.service\.dc1\.consul,/,
  ],
  [{ Driver: 'exec', Env }, { DNS: { Servers: ['1.1.1.1'] } }, /it asks only 1\.1\.1\.1\./],
  [docker({ dns_servers: ['1.1.1.1'] }), null, /it asks only 1\.1\.1\.1\./],
  [docker(), { DNS: { Servers: ['1.1.1.1', '9.9.9.9'] } }, /it asks only 1\.1\.1\.1, 9\.9\.9\.9\./],
])('warns of a .consul name in %j on %j', (task, network, expected) => {
  expect(warningsOf(task, network)).toEqual([expect.stringMatching(expected)]);
});

test.each([
  [docker(), null],
  [docker({ network_mode: 'host' }), null],
  [docker({ dns_servers: ['172.17.0.1'] }), { DNS: { Servers: ['1.1.1.1'] } }],
  [docker(), { DNS: { Servers: ['${attr.unique.network.ip-address}'] } }],
  [{ Driver: 'exec', Env }, { Mode: 'bridge' }],
  [{ Driver: 'exec', Env }, null],
  [{ Env: { DOCS: 'www.consul.io, ${attr.consul.version}, a.service.consulting' } }, null],
])('has nothing to say of %j on %j', (task, network) => {
  expect(warningsOf(task, network)).toEqual([]);
});

test('without Docker, no process can resolve one', () => {
  expect(warningsOf({ Driver: 'exec', Env }, null, false)).toEqual([expect.stringContaining('needs Docker')]);
});

const inFile = (EmbeddedTmpl: string) => ({ Templates: [{ EmbeddedTmpl, DestPath: 'traefik' }] });

test.each([
  [docker({ args: ['--providers.consulcatalog.connectAware=true'] }), true],
  [docker({ args: ['--providers.consulcatalog.connectaware'] }), true],
  [{ Env: { TRAEFIK_PROVIDERS_CONSULCATALOG_CONNECTAWARE: 'true' } }, true],
  [inFile('[providers.consulCatalog]\n  connectAware     = true'), true],
  [inFile('consulCatalog:\n  connectAware: "true"'), true],
  [docker({ args: ['--providers.consulcatalog.connectAware=false'] }), false],
  [inFile('# connectAware = true\nwatch = true'), false],
])("Traefik's connectAware in %j is warned of: %s", (task, isWarnedOf) => {
  expect(warningsOf(task)).toEqual(isWarnedOf ? [expect.stringContaining('sets connectAware')] : []);
});
