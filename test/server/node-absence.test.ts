import { expect, test } from 'vitest';
import { serverRig } from '../support/server-rig.ts';

test('what ran on a node that is down is lost and replaced, and stays so when the node is back', async () => {
  const rig = await serverRig({ a: {}, b: {} });
  await rig.run('web');
  await rig.stopNode('a');
  await rig.restart();
  expect(rig.state.nodes.get('a').Status).toBe('down');
  await rig.startNode('a');
  expect(rig.state.nodes.get('a').Status).toBe('ready');
  expect(
    rig
      .allocations('web')
      .map((each) => `${each.ClientStatus} on ${each.NodeName}`)
      .sort(),
  ).toEqual(['lost on a', 'running on b']);
});
