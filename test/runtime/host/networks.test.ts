import { expect, test } from 'vitest';
import { nodeNetworks } from '../../../src/runtime/host/networks.ts';

const on = (device: string, ip: string) => ({ device, ip, mac: '' });
const MACHINE = [on('lo', '127.0.0.1'), on('eth0', 'fd00::5'), on('eth0', '10.1.2.3'), on('eth1', '10.9.0.1')];

test.for<[object, string[]]>([
  [{ CIDR: '10.1.0.0/16' }, ['default 127.0.0.2', 'x 10.1.2.3']],
  [{ Interface: 'eth0' }, ['default 127.0.0.2', 'x 10.1.2.3', 'x fd00::5']],
  [{ Interface: 'eth1', CIDR: '10.0.0.0/8' }, ['default 127.0.0.2', 'x 10.9.0.1']],
  [{ CIDR: '::/0' }, ['default 127.0.0.2', 'x fd00::5']],
  [{ Interface: 'lo' }, ['default 127.0.0.2', 'x 127.0.0.2', 'x 127.0.0.1']],
  [{ CIDR: '192.168.0.0/24' }, ['default 127.0.0.2']],
  [{ Name: 'default', Interface: 'eth1' }, ['default 10.9.0.1']],
])('the host network %j gives %j', ([network, expected]) => {
  const networks = nodeNetworks(on('lo', '127.0.0.2'), MACHINE, [{ Name: 'x', ...network }]);
  expect(networks.flatMap(({ Addresses }) => Addresses).map((each) => `${each.Alias} ${each.Address}`)).toEqual(
    expected,
  );
});
