import { messageOf } from '../../base/errors.ts';
import { groupOf } from '../../model/allocations/allocation.ts';
import type { OwnAddress } from '../drivers/driver.ts';
import { type ExtraHost, parseExtraHost } from '../network/hosts.ts';
import { taskSetup } from '../task/events.ts';
import { interpolate } from '../task/interpolate.ts';
import { memoOf } from '../task/memo.ts';
import { StartFailure } from '../task/start-failure.ts';
import type { AllocationContext, AllocationHook, TaskContext, TaskHook } from './hook.ts';

const LOST = "The group's network is gone: its container was stopped, or Docker was";

/** Makes the namespace before the first task starts, and removes it after the last has ended. */
export const groupNetworkHook: AllocationHook = {
  name: 'network',
  async prestart(context) {
    const { network, allocation } = context;
    checkAddressModes(context);
    if (!network.mode) return network.writeResolvers();
    // One that has run is not to fail for an engine that is late. Each of its tasks waits for that before it starts.
    const hasRun = Object.values(allocation.TaskStates ?? {}).some(({ StartedAt }) => StartedAt);
    if (!context.isTakenOver && !hasRun) await network.open();
  },
  supplies: ({ network }) => ({
    environment: network.environment,
    network: network.shared,
    resolvers: network.resolvers,
  }),
  exited: ({ network }) => network.close(),
};

/** Starts a task only in a namespace that is whole, and restarts it when that is lost. */
export function taskNetworkHook(): TaskHook {
  let run: AbortController | undefined;
  let hasAskedForAddress = false;
  /** Only services need it, and an update in place may bring the first. */
  async function askForAddress(context: TaskContext): Promise<void> {
    if (hasAskedForAddress || context.network.mode || !context.task.Services) return;
    await noteOwnAddress(context);
    hasAskedForAddress = true;
  }
  return {
    name: 'network',
    async prestart(context) {
      const { network, task, unwanted, emit } = context;
      const announce = (cause: string): void => emit(taskSetup(`Waiting to set up the network. ${cause}`));
      if (network.mode) await network.join(task.Name, extraHostsOf(context), unwanted, announce);
    },
    async poststart(context) {
      run?.abort();
      run = new AbortController();
      if (context.network.mode) void restartWhenLost(context, run);
      hasAskedForAddress = false;
      await askForAddress(context);
    },
    updated: askForAddress,
    exited({ network, task }) {
      run?.abort();
      network.taskAddresses.delete(task.Name);
    },
  };
}

function checkAddressModes({ allocation, network }: AllocationContext): void {
  const needy = groupOf(allocation).Services?.find((service) =>
    [service, ...(service.Checks ?? [])].some(({ AddressMode }) => AddressMode === 'alloc'),
  );
  if (!needy || network.mode === 'bridge') return;
  const remedy = `the allocation has an address of its own only with network { mode = "bridge" }`;
  throw new StartFailure('setup', `service "${needy.Name}" uses address_mode = "alloc", but ${remedy}`);
}

function extraHostsOf({ task, variables }: TaskContext): ExtraHost[] {
  const entries = task.Config?.extra_hosts;
  return Array.isArray(entries) ? entries.map((entry) => parseExtraHost(interpolate(String(entry), variables()))) : [];
}

async function restartWhenLost(context: TaskContext, run: AbortController): Promise<void> {
  const { network, task, unwanted, machine, restart } = context;
  if (unwanted.aborted) return;
  unwanted.addEventListener('abort', () => run.abort(), { signal: run.signal });
  try {
    await network.untilLost(task.Name, run.signal);
    await restart({ reason: LOST, usesAttempt: false });
  } catch (error) {
    if (!run.signal.aborted) machine.log.warn(`Cannot watch the network of task "${task.Name}": ${messageOf(error)}`);
  }
}

/** A new agent registers a task's services before it has found the task again, so the address is kept for it. */
async function noteOwnAddress(context: TaskContext): Promise<void> {
  const memo = memoOf<OwnAddress>(context, 'address');
  const found = await context.ownAddress();
  const address = found ?? memo.read();
  if (address) context.network.taskAddresses.set(context.task.Name, address);
  if (found) memo.write(found);
}
