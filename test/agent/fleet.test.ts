import { expect, onTestFinished, test, vi } from 'vitest';
import { Fleet } from '../../src/agent/fleet.ts';
import { openMachine } from '../../src/runtime/machine.ts';
import { systemClock } from '../../src/system/clock.ts';
import { FakeServer } from '../runtime/support/fake-server.ts';
import { serverRig } from '../support/server-rig.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

async function openFleet() {
  const rig = await serverRig({});
  const folder = temporaryFolder();
  const machine = await openMachine({
    allocationsFolder: folder,
    clusterId: 'test',
    environment: { DOCKER_HOST: `unix://${folder}/none.sock`, CONTAINER_HOST: `unix://${folder}/none.sock` },
    clock: systemClock,
    log: rig.server.options.log,
  });
  const fleet = new Fleet({
    server: rig.server,
    machine,
    runners: new Map(),
    firstNode: {},
    nodeApi: () => ({ HTTPAddr: '', TLSEnabled: false }),
    serveTaskApi: new FakeServer().serveTaskApi,
    makeWay: async () => {},
    consulAddressFrom: () => undefined,
  });
  onTestFinished(() => {
    fleet.close();
    machine.close();
  });
  const statuses = () => rig.state.nodes.find().map(({ Status }) => Status);
  return { rig, fleet, statuses };
}

test('a node whose start failed can be started again', async () => {
  const { rig, fleet, statuses } = await openFleet();
  const write = rig.server.write.bind(rig.server);
  vi.spyOn(rig.server, 'write').mockImplementationOnce(write).mockRejectedValueOnce(new Error('the disk is full'));
  await expect(fleet.add({})).rejects.toThrow('the disk is full');
  expect(statuses()).toEqual([]);
  await fleet.start(fleet.nodes()[0].ID);
  expect(statuses()).toEqual(['ready']);
});

test('a node whose stop cannot be recorded goes on working', async () => {
  const { rig, fleet, statuses } = await openFleet();
  const { ID } = await fleet.add({});
  vi.spyOn(rig.server, 'write').mockRejectedValueOnce(new Error('the disk is full'));
  await expect(fleet.stop(ID, { KeepsTasks: true })).rejects.toThrow('the disk is full');
  await rig.run('sum', { type: 'batch', task: { Config: { command: '/bin/sh', args: ['-c', ':'] } } });
  await expect.poll(() => rig.allocations('sum')[0].ClientStatus).toBe('complete');
  expect(statuses()).toEqual(['ready']);
});

test('stops and starts that are asked for together happen in order', async () => {
  const { fleet, statuses } = await openFleet();
  const { ID } = await fleet.add({});
  const stop = (KeepsTasks: boolean) => fleet.stop(ID, { KeepsTasks });
  const [, , , , last] = await Promise.all([stop(true), fleet.start(ID), stop(false), fleet.ensure(1), stop(true)]);
  expect([statuses(), last.Stopped.KeepsTasks]).toEqual([['down'], false]);
});
