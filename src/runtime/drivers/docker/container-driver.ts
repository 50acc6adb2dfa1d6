import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../files.ts';
import type { HostFacts } from '../../host/facts.ts';
import { StartFailure } from '../../task/start-failure.ts';
import type { Driver, DriverHealth, Launch, Run, RunningTask } from '../driver.ts';
import { Container } from './container.ts';
import type { ContainerTools } from './container-output.ts';
import { type ContainerConfig, containerSpec, RUN_LABEL } from './container-spec.ts';
import { ContainerTask } from './container-task.ts';
import { type Engine, EngineRefusal, EngineUnreachable, isRefusal } from './engine.ts';
import type { EngineMonitor } from './engine-monitor.ts';
import { ensureImage } from './images.ts';
import { FOLDERS_IN_CONTAINER } from './mounts.ts';
import type { Pulls } from './pulls.ts';
import type { Environment } from './settings-files.ts';

const DEFAULT_CREATE_ATTEMPTS = 5;

/** The engine reports these as its own failures, but they are the job's, and will be the same next time. */
const LASTING_CAUSE =
  /executable file not found|no such file or directory|permission denied|unable to find user|already in use|already allocated/i;

export interface DriverTools extends Omit<ContainerTools, 'engine'> {
  readonly clusterId: string;
  readonly facts: HostFacts;
  readonly environment: Environment;
  readonly pulls: Pulls;
  /** The engine that holds groups' networks. */
  readonly holderEngine: Engine;
}

/** What tells the `docker` driver from the `podman` driver. */
export interface Flavour {
  /** Of the engine that new containers go to. */
  monitor(): EngineMonitor;
  health(): DriverHealth;
  configOf(launch: Launch): ContainerConfig;
}

export const containerDriver = (tools: DriverTools, flavour: Flavour): Driver => ({
  stopSignal: 'SIGTERM',
  inheritedEnvironment: {},
  foldersSeenByTask: () => FOLDERS_IN_CONTAINER,
  health: flavour.health,
  async start(run, launch) {
    await flavour.monitor().firstProbe;
    const monitor = flavour.monitor();
    try {
      return await start(run, launch, flavour.configOf(launch), monitor, tools);
    } catch (error) {
      throw explained(error, monitor);
    }
  },
  recover(run) {
    const { engine } = flavour.monitor();
    const host = readText(engineFile(run));
    return recover(run, { ...tools, engine: host ? engine.preferring(host) : engine });
  },
});

/** The next agent may find another engine, as after `docker context use`, and must not start the task there too. */
const engineFile = ({ folder }: Run): string => join(folder, 'engine');

async function start(
  run: Run,
  launch: Launch,
  config: ContainerConfig,
  { engine, isPodman }: EngineMonitor,
  tools: DriverTools,
): Promise<RunningTask> {
  const isBesideHolder = engine.host === tools.holderEngine.host;
  const spec = containerSpec({ ...tools, run, launch, config, isPodman, isBesideHolder });
  const { folders, unwanted } = launch;
  const Image = await ensureImage({
    ...tools,
    engine,
    isPodman,
    config,
    folders,
    signal: unwanted,
    announce: run.announce,
  });
  unwanted.throwIfAborted();
  writeFileSync(engineFile(run), engine.host);

  const container = new Container(engine, tools.clock, run);
  const signal = run.released;
  const query = { name: container.name, ...(config.platform && { platform: config.platform }) };
  const create = (attemptsLeft: number): Promise<void> =>
    engine.call('POST', '/containers/create', { query, body: { ...spec, Image }, signal }).catch(async (error) => {
      if (attemptsLeft <= 0 || !isNameTaken(error)) throw error;
      // An agent died while the engine was making this for it. It was never started.
      await container.remove();
      await create(attemptsLeft - 1);
    });
  try {
    await create(config.container_exists_attempts || DEFAULT_CREATE_ATTEMPTS);
    const path = isPodman ? (await container.inspect())?.LogPath : undefined;
    await engine.call('POST', `${container.path}/start`, { signal });
    return new ContainerTask(run, container, { ...tools, engine }, { hasTerminal: config.tty, path });
  } catch (error) {
    // Without an answer there is no knowing whether it started, so it is removed in any case.
    await container.remove();
    throw error;
  }
}

/** Podman calls it a failure of its own. */
const isNameTaken = (error: unknown): boolean =>
  isRefusal(error, 409) || (error instanceof EngineRefusal && /name .* already in use/.test(error.message));

async function recover(run: Run, options: ContainerTools): Promise<RunningTask | undefined> {
  const { engine, clock } = options;
  const container = new Container(engine, clock, run);
  const found = await container.inspect();
  if (!found) return undefined;
  try {
    if (found.Config.Labels?.[RUN_LABEL] === String(run.number)) {
      // The engine may still be starting it for the last agent. To ask again is harmless; to replace it is not.
      if (['created', 'configured', 'initialized'].includes(found.State.Status))
        await engine.call('POST', `${container.path}/start`, { signal: run.released });
      return new ContainerTask(run, container, options, { hasTerminal: found.Config.Tty, path: found.LogPath });
    }
  } catch (error) {
    if (!(error instanceof EngineRefusal)) throw error;
  }
  await container.remove();
  return undefined;
}

function explained(error: unknown, { isPodman }: EngineMonitor): unknown {
  if (error instanceof EngineUnreachable)
    return new StartFailure('driver', error.message, { mayPass: error.kind === 'hung' });
  if (!(error instanceof EngineRefusal)) return error;
  const mayPass = error.status >= 500 && !LASTING_CAUSE.test(error.message);
  return new StartFailure('driver', `${isPodman ? 'Podman' : 'Docker'} cannot start the container: ${error.message}`, {
    mayPass,
  });
}
