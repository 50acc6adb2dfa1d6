import { setTimeout as sleep } from 'node:timers/promises';
import {
  doubleStarts,
  harmedBystanders,
  logFaults,
  lostWrites,
  needlessFailures,
  orphans,
  silentTasks,
  unsettled,
  type View,
} from './invariants.ts';
import type { Run } from './ledger.ts';
import { containersOf, logOf, viewOf } from './observe.ts';
import type { World } from './world.ts';

/** It only bounds a failure, on a machine that may be very busy. It is well under the longer steps of the clock. */
const PATIENCE_MS = 180_000;

export class Violation extends Error {
  constructor(invariant: string, faults: string[]) {
    super([`${invariant}:`, ...faults.slice(0, 20)].join('\n  '));
  }
}

function assertNone(invariant: string, faults: string[]) {
  if (faults.length > 0) throw new Violation(invariant, faults);
}

/** Ends the faults, waits for the cluster to come to rest, and holds it to every invariant. */
export async function settle(world: World) {
  const { api, machine, operator } = world;
  await world.heal();
  const deadline = performance.now() + PATIENCE_MS;
  const eventuallyNone = async (invariant: string, look: () => Promise<string[]>) => {
    for (let faults = await look(); faults.length > 0; faults = await look()) {
      if (performance.now() > deadline) throw new Violation(invariant, faults);
      await sleep(400);
    }
  };

  let view: View;
  await eventuallyNone('The cluster did not settle', async () => {
    view = await viewOf(api);
    const [runs, processes] = [world.runs(), machine.processes()];
    assertNone('An acknowledged write was lost', lostWrites(operator.promises, view));
    assertNone('A task was started twice', doubleStarts(runs));
    assertNone('A task was replaced', needlessFailures(view, runs));
    assertNone('A bystander was harmed', harmedBystanders(machine.bystanders, processes));
    // Only now, or it would hide a write that was lost.
    await operator.reopenNodes();
    return unsettled(view, runs, processes);
  });
  const atRest = world.runs();
  await eventuallyNone('A task has stalled', async () => silentTasks(view, atRest, world.runs()));
  await eventuallyNone('Something was orphaned', async () =>
    orphans(view, machine.processes(), await containersOf(world.engine)),
  );
  const runs = world.runs().filter((run) => view.allocations.some(({ ID }) => ID === run.allocation));
  const faultsOf = async (run: Run) => logFaults(run, await logOf(api, run.allocation));
  await eventuallyNone('A log is not whole', async () => (await Promise.all(runs.map(faultsOf))).flat());
  await operator.collectGarbage();
}
