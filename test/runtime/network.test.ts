import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bridgeAttributes, obstacleToBridge } from '../../src/runtime/network/bridge-offer.ts';
import { endpointOf } from '../../src/runtime/network/endpoints.ts';
import { Firewall } from '../../src/runtime/network/firewall.ts';
import { holderProgram } from '../../src/runtime/network/holder-image.ts';
import { hostsText, parseExtraHost } from '../../src/runtime/network/hosts.ts';
import { NetworkRecord } from '../../src/runtime/network/network-record.ts';
import { resolverText } from '../../src/runtime/network/resolvers.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const ARCHITECTURE = { x64: 'amd64', arm64: 'arm64' }[process.arch];

test.runIf(process.platform === 'linux' && ARCHITECTURE)("the holder's program sleeps until it is killed", async () => {
  const program = join(temporaryFolder(), 'hold');
  writeFileSync(program, holderProgram(ARCHITECTURE), { mode: 0o755 });
  const child = spawn(program);
  onTestFinished(() => void child.kill('SIGKILL'));
  await expect.poll(() => readFileSync(`/proc/${child.pid}/stat`, 'utf8')).toContain('(hold) S');
  child.kill('SIGKILL');
  expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
});

test('each resolver setting that a group chooses replaces the inherited one, and the others stay', () => {
  const inherited = '# by the engine\nnameserver 10.0.0.1\nnameserver 10.0.0.2\ndomain lan\noptions ndots:0\n';
  const chosen = { servers: [], searches: ['a.test', 'b.test'], options: [] };
  expect(resolverText(inherited, chosen)).toBe(
    'nameserver 10.0.0.1\nnameserver 10.0.0.2\nsearch a.test b.test\noptions ndots:0\n',
  );
  expect(resolverText(inherited, { servers: ['::1', '10.9.9.9'], searches: [], options: ['rotate', 'edns0'] })).toBe(
    'nameserver ::1\nnameserver 10.9.9.9\ndomain lan\noptions rotate edns0\n',
  );
});

test("extra hosts take Docker's forms, and appear once", () => {
  const holder = { address: '172.17.0.5', gateway: '172.17.0.1', hostname: 'box' };
  const entries = ['db:10.0.0.1', 'db=10.0.0.1', 'six:fd00::1', 'boxed=[fd00::2]', 'host:host-gateway'];
  expect(hostsText(holder, entries.map(parseExtraHost)).split('\n').slice(-6)).toEqual([
    '172.17.0.5 box',
    '10.0.0.1 db',
    'fd00::1 six',
    'fd00::2 boxed',
    '172.17.0.1 host',
    '',
  ]);
});

test.each(['db', 'db:', ':10.0.0.1', 'db:other', 'a b:10.0.0.1', 'db:10.0.0.1\n1.1.1.1 x'])(
  'the extra host %j is refused',
  (entry) => expect(() => parseExtraHost(entry)).toThrow('which is not NAME:IP'),
);

const OWN = { ip: '172.17.0.5' };

test.each([
  ['auto', 'http', OWN, '10.0.0.1:20000'],
  ['auto', 'http', { ...OWN, isPreferred: true }, '172.17.0.5:80'],
  ['host', 'http', { ...OWN, isPreferred: true }, '10.0.0.1:20000'],
  ['alloc', 'http', OWN, '172.17.0.5:80'],
  ['alloc', '', OWN, '172.17.0.5:0'],
  ['driver', '6379', OWN, '172.17.0.5:6379'],
  ['driver', 'http', { ...OWN, innerPorts: { 20000: 8080 } }, '172.17.0.5:8080'],
  ['driver', 'http', undefined, '10.0.0.1:20000'],
])('address_mode %s with port %j and the address %j is %s', (mode, label, ownAddress, expected) => {
  const Ports = [{ Label: 'http', HostIP: '10.0.0.1', Value: 20000, To: 80 }];
  const allocation = { AllocatedResources: { Tasks: {}, Shared: { Ports } } };
  const { address, port } = endpointOf(mode, label, { allocation, node: { Attributes: {} }, ownAddress });
  expect(`${address}:${port}`).toBe(expected);
});

const health = { state: 'healthy', attributes: { os_type: 'linux' } };
const bridge = { device: 'docker0', gateway: '172.17.0.1' };

test('Podman offers a bridge before it has made one', () => {
  expect(obstacleToBridge({ health, isPodman: true }, 'arm64')).toBeUndefined();
});

test.each([
  [{ health: { state: 'unhealthy', description: 'Docker did not answer' }, bridge }, 'x64', 'Docker did not answer'],
  [{ health }, 'x64', 'Docker has no default bridge'],
  [{ health: { ...health, attributes: { os_type: 'windows' } }, bridge }, 'x64', 'windows containers'],
  [{ health, bridge }, 'riscv64', 'this is riscv64'],
])('a node that cannot make a bridge says why, and claims no plugin (%#)', (engine, processor, cause) => {
  expect(bridgeAttributes(obstacleToBridge(engine, processor))).toEqual({
    'nomadish.bridge.unavailable': expect.stringContaining(cause),
  });
});

/** A firewall whose programs are stand-ins that refuse, so that the machine's own rules are never touched. */
function refusedFirewall() {
  const folder = temporaryFolder();
  for (const name of ['iptables', 'iptables-restore']) {
    writeFileSync(join(folder, name), '#!/bin/sh\necho "no raw table" >&2; exit 3\n', { mode: 0o755 });
  }
  const markerFile = join(folder, 'marker');
  return {
    markerFile,
    firewall: new Firewall({ clusterId: 'test', markerFile, searchPath: folder, dynamicPorts: { min: 1, max: 2 } }),
  };
}

test('a gateway on loopback needs no firewall rule', async () => {
  const address = { ip: '127.7.0.1', device: 'docker0', mac: '' };
  expect(await refusedFirewall().firewall.guard(address)).toEqual(address);
});

test('root is told when a gateway cannot be guarded, and any other user does not try', async () => {
  const { firewall, markerFile } = refusedFirewall();
  const { shortcoming } = await firewall.guard({ ip: '192.0.2.1', device: 'docker0', mac: '' });
  const tries = process.platform === 'linux' && process.getuid() === 0;
  expect(shortcoming).toEqual(tries ? expect.stringContaining('could be added: no raw table') : undefined);
  await firewall.cover([{ HostIP: '192.0.2.1', Value: 80 }]);
  expect(existsSync(markerFile)).toBe(false);
});

test("records are the owner's alone, even if a network is the first thing recorded", () => {
  const records = join(temporaryFolder(), 'records');
  new NetworkRecord(records).expectHolder();
  expect(statSync(records).mode & 0o777).toBe(0o700);
});
