import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { MILLISECOND, SECOND } from '../../../src/base/time.ts';
import { groupOf } from '../../../src/model/allocations/allocation.ts';
import { meshWithdrawalHook, proxyPlanHook } from '../../../src/runtime/hooks/mesh.ts';
import { asRun } from '../../../src/runtime/mesh/proxy-task.ts';
import { receiptFileOf, receiptFor } from '../../../src/runtime/proxy/receipt.ts';
import { neverSet } from '../../support/fake-clock.ts';
import { makeFolder, removeFolder } from '../../support/temporary-folder.ts';
import { MESH_NODE, meshAllocation, withSidecar } from '../support/mesh.ts';

const instance = (name: string, Port: number) => ({
  service: {
    ServiceName: name,
    Address: '203.0.113.1',
    Port,
    Health: 'passing',
    Connect: { Role: 'native', Destinations: [name] },
  },
});

/** A sidecar with `db` upstream that follows its first plan. Timers never ring by themselves. */
function runningSidecar() {
  const local = makeFolder();
  const planFile = join(local, 'plan.json');
  const allocation = meshAllocation(
    withSidecar({ Proxy: { Upstreams: [{ DestinationName: 'db', LocalBindPort: 1 }] } }),
  );
  const group = groupOf(allocation);
  const timers = new Map<number, () => void>();
  const at = (time: number, ring: () => void) => {
    timers.set(time, ring);
    return () => timers.delete(time);
  };
  const watchers = new Set<(catalog: object[]) => void>();
  const watchMesh = (apply) => {
    apply([instance('db', 5000)]);
    watchers.add(apply);
    return () => watchers.delete(apply);
  };
  const context = {
    allocation,
    task: asRun(group.Tasks[1], group),
    node: MESH_NODE,
    network: { mode: 'bridge' },
    taskFolders: { local },
    variables: () => new Map(),
    lifetime: new AbortController().signal,
    machine: { planKeepers: new Set(), clock: neverSet({ now: () => 0, at }) },
    server: { watchMesh },
  };
  const hook = proxyPlanHook();
  const confirm = () => writeFileSync(receiptFileOf(planFile), receiptFor(readFileSync(planFile, 'utf8')));
  hook.prestart(context);
  confirm();
  onTestFinished(() => {
    hook.exited(context);
    expect([watchers.size, context.machine.planKeepers.size]).toEqual([0, 0]);
    removeFolder(local);
  });
  return {
    planFile,
    timers,
    confirm,
    publish: (...catalog: object[]) => [...watchers].map((apply) => apply(catalog)),
    withdrawal: () => meshWithdrawalHook.prekill(context),
  };
}

test('a change that does not concern a proxy leaves its plan alone, and holds up no stop', async () => {
  const { planFile, publish, withdrawal, timers } = runningSidecar();
  const { ino } = statSync(planFile);
  publish(instance('db', 5000), instance('cache', 6000));
  await withdrawal();
  expect([statSync(planFile).ino, timers.size]).toEqual([ino, 0]);
});

test.each(['confirms', 'stays silent'])(
  'a stop waits for a proxy that %s, and then for its last requests',
  async (how) => {
    const { planFile, publish, withdrawal, timers, confirm } = runningSidecar();
    publish(instance('db', 5001));
    expect(readFileSync(planFile, 'utf8')).toContain('5001');
    let isOver = false;
    const over = withdrawal().then(() => {
      isOver = true;
    });
    await setImmediate();
    expect([...timers.keys()]).toEqual([2 * SECOND]);
    if (how === 'confirms') confirm();
    else timers.get(2 * SECOND)();
    await expect.poll(() => [...timers.keys()]).toEqual([500 * MILLISECOND]);
    expect(isOver).toBe(false);
    timers.get(500 * MILLISECOND)();
    await over;
  },
);
