import { statSync } from 'node:fs';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import type { Clock } from '../../../base/clock.ts';
import type { Task } from '../../../jobspec/types.ts';
import { StartFailure } from '../../task/start-failure.ts';
import { type Account, accountOf, NOBODY, ownerOf } from '../../task/user.ts';
import type { Driver, DriverHealth, Launch, Run, RunningTask } from '../driver.ts';
import { afterRunning, type Command } from '../raw-exec/command.ts';
import { environmentAs, joiningCgroup, joiningNetwork, pinning } from '../raw-exec/launchers.ts';
import {
  marked,
  type ProcessHost,
  recoverProcess,
  searchPathOf,
  startProcess,
  variablesMatching,
} from '../raw-exec/process-driver.ts';
import type { WrappedTask } from '../raw-exec/wrapped-task.ts';
import type { CgroupSite } from './cgroup-site.ts';
import { bubblewrapOf, enteringSandbox, makingSandbox, type Sandbox, type SandboxConfig } from './sandbox.ts';
import { TaskCgroups } from './task-cgroups.ts';
import {
  assertNoLinksOnTheWay,
  deviceOptions,
  FOLDERS_IN_SANDBOX,
  hiddenIn,
  hostPathOf,
  mountOptions,
  type View,
  viewOf,
} from './view.ts';
import { openVolumes } from './volume-access.ts';

/** The agent's own PATH and TMPDIR lead to folders that a task does not see. */
const INHERITED = /^(TZ|LANG|LC_[A-Z]+)$/;
const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

export interface SandboxHost extends ProcessHost {
  readonly cgroupSite: CgroupSite;
  readonly health: DriverHealth;
  /** Where the cluster keeps its state. */
  readonly stateFolder: string;
}

/** What tells one sandboxing driver from another. */
export interface Payload {
  /** Folders of the host that its tasks must see. */
  readonly tools: readonly string[];
  configOf(launch: Launch): SandboxConfig;
  /** Paths are as the task sees them. */
  programOf(launch: Launch, view: View): Pick<Command, 'program' | 'args'>;
}

/** Runs a program under raw_exec's wrapper, in a sandbox that bubblewrap makes and in cgroups of its own. */
export function sandboxDriver(host: SandboxHost, payload: Payload): Driver {
  const { clock, health, platform } = host;
  const searchPath = searchPathOf(host);

  const sandboxOf = (launch: Launch): Sandbox => ({
    ...payload.configOf(launch),
    account: accountFor(launch.task),
    bubblewrap: bubblewrapOf(host),
  });

  function commandOf(run: Run, launch: Launch, sandbox: readonly string[]): Omit<Command, 'program' | 'args'> {
    return {
      environment: marked(environmentAs(accountFor(launch.task), launch), run),
      workingFolder: resolve('/', payload.configOf(launch).work_dir),
      launcher: [
        ...afterRunning(TaskCgroups.of(run).folders.map(joiningCgroup)),
        ...pinning(launch, run, searchPath),
        ...joiningNetwork(launch),
        ...sandbox,
      ],
      uid: ownerOf(launch.task)?.uid,
    };
  }

  function commandBeside(run: Run, launch: Launch, [program = '', ...args]: readonly string[], pid: number): Command {
    const keeperPid = platform.process(pid)?.parentPid;
    if (!keeperPid) throw new StartFailure('driver', 'the task has just ended');
    const sandbox = enteringSandbox(sandboxOf(launch), keeperPid);
    return { ...commandOf(run, launch, sandbox), program, args, isSandboxed: true };
  }

  const tools = { ...host, searchPath, isSandboxed: true, commandBeside };

  return {
    stopSignal: 'SIGINT',
    inheritedEnvironment: { PATH, TMPDIR: '/tmp', ...variablesMatching(INHERITED, host) },
    foldersSeenByTask: () => FOLDERS_IN_SANDBOX,
    health: () => health,
    async start(run, launch) {
      if (health.state !== 'healthy') {
        throw new StartFailure('driver', `the ${launch.task.Driver} driver is not available: ${health.description}`);
      }
      const view = viewOf(launch, payload.tools);
      const cgroups = TaskCgroups.plan(run, host.cgroupSite);
      assertNoLinksOnTheWay(view);
      const sandbox = makingSandbox(sandboxOf(launch), mountOptions(view, host.stateFolder), deviceOptions(view));
      const command = { ...commandOf(run, launch, sandbox), ...payload.programOf(launch, view) };
      if (!statSync(hostPathOf(view, command.workingFolder), { throwIfNoEntry: false })?.isDirectory()) {
        throw new StartFailure('driver', `work_dir "${command.workingFolder}" is not a folder that the task sees`);
      }
      for (const folder of hiddenIn(launch.folders)) {
        run.announce(`The task does not see its own files in ${folder}, since the host's folder is mounted there`);
      }
      if (!payload.configOf(launch).cap_add.some((name) => name === 'dac_override' || name === 'all'))
        openVolumes(launch, run);
      try {
        cgroups.make(launch.resources);
        return limited(await startProcess(run, launch, command, tools), cgroups, clock);
      } catch (error) {
        await cgroups.remove(clock);
        throw error;
      }
    },
    async recover(run) {
      const cgroups = TaskCgroups.of(run);
      const task = await recoverProcess(run, tools);
      if (!task) await cgroups.remove(clock);
      return task && limited(task, cgroups, clock);
    },
  };
}

/** Without root, a task only looks like `nobody`, and has the agent's rights over what it sees. */
const accountFor = (task: Task): Account =>
  ownerOf(task) ?? (task.User === '' || task.User === NOBODY.name ? NOBODY : accountOf(task.User));

function limited(task: WrappedTask, cgroups: TaskCgroups, clock: Clock): RunningTask {
  const exited = task.exited.then((exit) =>
    exit?.signal === constants.signals.SIGKILL && cgroups.hasKilledForMemory()
      ? { ...exit, message: 'OOM Killed', isOutOfMemory: true }
      : exit,
  );
  // Its owner may be released before it has begun to wait.
  exited.catch(() => {});
  return {
    exited,
    hasExited: () => task.hasExited(),
    signal: (name) => task.signal(name),
    exec: (launch, request) => task.exec(launch, request),
    async sample() {
      if (await task.hasExited()) return undefined;
      const usage = cgroups.usage();
      return usage ? { time: clock.now(), ...usage } : task.sample();
    },
    async destroy() {
      await task.destroy();
      await cgroups.remove(clock);
    },
  };
}
