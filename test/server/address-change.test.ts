import { expect, test } from 'vitest';
import { portsHeldBy } from '../../src/model/allocations/allocated-resources.ts';
import { shortId } from '../../src/model/record.ts';
import { serverRig } from '../support/server-rig.ts';

const ON_PORT_80 = { group: { Networks: [{ MBits: 1000, ReservedPorts: [{ Label: 'http', Value: 80 }] }] } };

test("after a node's network_interface changes, old allocations block nothing, and an event names them", async () => {
  const rig = await serverRig({ a: { address: '10.0.0.1' } });
  await rig.run('old', ON_PORT_80);
  await rig.run('portless');
  await rig.run('new', ON_PORT_80);
  expect(rig.unended('new')).toEqual([]);

  await rig.addNode('a', { address: '10.0.1.1' });
  const [[old], [placed]] = [rig.allocations('old'), rig.allocations('new')];
  expect([old, placed].map((each) => [each.ClientStatus, portsHeldBy(each.AllocatedResources)[0].HostIP])).toEqual([
    ['running', '10.0.0.1'],
    ['running', '10.0.1.1'],
  ]);

  await rig.startNode('a');
  expect(rig.state.nodes.get('a').Events.filter(({ Subsystem }) => Subsystem === 'Network')).toMatchObject([
    { Message: `Still using the old address 10.0.0.1 until replaced: old.app[0] (${shortId(old.ID)})` },
  ]);
});
