import { messageOf } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import type { Nanos } from '../../base/time.ts';
import type { Task } from '../../jobspec/types.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { Inheritance } from '../../model/allocations/inheritance.ts';
import type { NodeFingerprint } from '../../model/nodes/node.ts';
import type { StringMap } from '../../model/record.ts';
import type { NodeVolume } from '../../model/volumes/host-volume.ts';
import type { ServiceCatalog } from '../allocation/service-catalog.ts';
import type { AllocationChecks } from '../checks/allocation-checks.ts';
import type { MountLedger } from '../csi/mount-ledger.ts';
import type { PluginRegistry } from '../csi/plugin-registry.ts';
import type { ExecRequest, ExecSession, GroupNetwork, GroupResolvers, Mount, OwnAddress } from '../drivers/driver.ts';
import type { AllocationFolders, TaskFolders } from '../folders.ts';
import type { Machine } from '../machine.ts';
import type { AllocationNetwork } from '../network/allocation-network.ts';
import type { ServerLink } from '../server-link.ts';
import type { Happening } from '../task/events.ts';
import type { Variables } from '../task/interpolate.ts';
import type { RestartOrder } from '../task/record.ts';
import { StartFailure } from '../task/start-failure.ts';

type Step<Context> = (context: Context) => void | Promise<void>;

/** What a hook gives a task to start with. */
export interface Supplies {
  /** The task's `env` block may use these, and wins over them. */
  readonly environment?: StringMap;
  /** Variables that win over the `env` block. */
  readonly overrides?: StringMap;
  /** What `${...}` may name besides, and the task's environment does not hold. */
  readonly references?: StringMap;
  readonly mounts?: readonly Mount[];
  readonly network?: GroupNetwork | undefined;
  readonly resolvers?: GroupResolvers | undefined;
}

/** One concern of an allocation or of a task. Every step must be safe to repeat, since the agent may die after it. */
export interface Hook<Context> {
  readonly name: string;
  /** Before each start. An allocation's also runs when an agent takes it over. Throwing prevents the start. */
  readonly prestart?: Step<Context>;
  /** Every `prestart` is over, however long that took, and what `supplies` gives now is what it starts with. */
  readonly prelaunch?: (context: Context) => void;
  /** Asked whenever it is needed. It works from what is on disk, since `prestart` may have run in an earlier agent. */
  readonly supplies?: (context: Context) => Supplies | undefined;
  /** After each start, and when an agent takes it over. */
  readonly poststart?: Step<Context>;
  /** It runs on, and its allocation or its node has changed. */
  readonly updated?: Step<Context>;
  /** It is to be stopped. The signal waits for this. */
  readonly prekill?: Step<Context>;
  /** Nothing of it runs. `prestart` may follow: after a restart, or when the cluster is up again. */
  readonly exited?: Step<Context>;
}

interface SharedContext {
  readonly allocation: Allocation;
  readonly node: NodeFingerprint;
  readonly machine: Machine;
  readonly server: ServerLink;
  readonly plugins: PluginRegistry;
  readonly ledger: MountLedger;
  readonly folders: AllocationFolders;
  /** Those that its group asks for. */
  readonly hostVolumes: readonly NodeVolume[];
  /** The CSI volumes that are plain folders. The ledger has the others. */
  readonly csiVolumes: readonly NodeVolume[];
  /** Its namespace does not allow the `exec` driver. */
  readonly forbidsExec: boolean;
  /** The allocation's own, out of its tasks' reach. It may not exist yet, and is removed when the allocation has ended. */
  readonly recordsFolder: string;
  /** Aborts when it is to stop, or the agent lets go. */
  readonly unwanted: AbortSignal;
  /** Aborts when the agent lets go. */
  readonly released: AbortSignal;
  /** Whether it is stopping for good, rather than until the cluster is up again. */
  isEnding(): boolean;
  /** An allocation's event goes to each of its tasks that has not ended. */
  emit(happening: Happening): void;
  readonly network: AllocationNetwork;
  readonly catalog: ServiceCatalog;
  readonly checks: AllocationChecks;
  /** Resolves when the server knows all that has happened so far, or has taken too long over it. */
  reported(): Promise<void>;
  /** Ends early if there is nothing left to wait for. */
  pause(duration: Nanos): Promise<void>;
}

export interface AllocationContext extends SharedContext {
  /** Whether a task that an earlier agent started may be running. */
  readonly isTakenOver: boolean;
  readonly inheritance: Inheritance | undefined;
}

export interface TaskContext extends SharedContext {
  readonly task: Task;
  readonly taskFolders: TaskFolders;
  /** Aborts when the task will not start again under this agent. */
  readonly lifetime: AbortSignal;
  /** While `supplies` is asked, these two hold what the hooks before have supplied. */
  variables(): Variables;
  environment(): StringMap;
  /** It does nothing unless the task runs. */
  restart(order: RestartOrder): Promise<void>;
  /**
   * This and `exec` throw a `UserError` unless the task runs.
   * They wait until it has been taken over, which follows `poststart`, so that must not wait for them.
   */
  signal(name: NodeJS.Signals, reason: string): Promise<void>;
  exec(request: ExecRequest): Promise<ExecSession>;
  /** Undefined unless the task runs, and has one. */
  ownAddress(): Promise<OwnAddress | undefined>;
  /** Stops the task for good, as failed. */
  fail(reason: string): void;
}

export type AllocationHook = Hook<AllocationContext>;
export type TaskHook = Hook<TaskContext>;

/** Stops at the first hook that fails, with a `StartFailure`. */
export async function runPrestart<Context>(hooks: readonly Hook<Context>[], context: Context): Promise<void> {
  for (const moment of ['prestart', 'prelaunch'] as const) {
    for (const hook of hooks) {
      try {
        await hook[moment]?.(context);
      } catch (error) {
        if (error instanceof StartFailure) throw error;
        throw new StartFailure('setup', `cannot set up the ${hook.name}: ${messageOf(error)}`, { mayPass: true });
      }
    }
  }
}

export const combined = (earlier: Supplies, later: Supplies | undefined): Supplies => ({
  environment: { ...earlier.environment, ...later?.environment },
  overrides: { ...earlier.overrides, ...later?.overrides },
  references: { ...earlier.references, ...later?.references },
  mounts: [...(earlier.mounts ?? []), ...(later?.mounts ?? [])],
  network: later?.network ?? earlier.network,
  resolvers: later?.resolvers ?? earlier.resolvers,
});

/** What has happened cannot be taken back, so a hook that fails here is logged and the others still run. */
export async function runHooks<Context>(
  hooks: readonly Hook<Context>[],
  moment: Exclude<keyof Hook<Context>, 'name' | 'prestart' | 'prelaunch' | 'supplies'>,
  context: Context,
  log: Log,
): Promise<void> {
  for (const hook of hooks) {
    try {
      await hook[moment]?.(context);
    } catch (error) {
      log.error(`The ${hook.name} hook failed at ${moment}`, error);
    }
  }
}
