import { expect, test } from 'vitest';
import { stopJob } from '../../../src/server/jobs/jobs.ts';
import { ledgerWithout } from '../../../src/server/scheduling/standing-ledger.ts';
import { keyOf, ServerRig } from '../../support/server-rig.ts';

test('the ledger follows every write, and forgets one that was rolled back', async () => {
  const rig = new ServerRig();
  await rig.addNode('one');
  const memoryIn = (state) => ledgerWithout([], state).usedOn(state.nodes.find()[0].ID).memoryMb;
  await rig.run('web', { count: 2, memoryMb: 100 });
  await rig.run('db', { memoryMb: 50 });
  expect(memoryIn(rig.state)).toBe(250);

  const undone = rig.server.write('AllocationUpdated', (tx) => {
    for (const each of tx.allocations.find()) tx.allocations.put({ ...each, ClientStatus: 'complete' });
    throw new Error(`saw ${memoryIn(tx)} MiB`);
  });
  await expect(undone).rejects.toThrow('saw 0 MiB');
  expect(memoryIn(rig.state)).toBe(250);

  await rig.addNode('two');
  await rig.settled(stopJob(rig.server, keyOf('web')));
  expect(memoryIn(rig.state)).toBe(50);
  rig.server.stopLoops();
});
