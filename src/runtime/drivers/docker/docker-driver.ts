import { decodeDockerConfig } from '../../../jobspec/drivers/docker.ts';
import type { HostFacts } from '../../host/facts.ts';
import { StartFailure } from '../../start-failure.ts';
import type { Driver, DriverHealth, Launch, Run, RunningTask } from '../driver.ts';
import { Container } from './container.ts';
import { containerSpec, RUN_LABEL } from './container-spec.ts';
import { ContainerTask, type ContainerTools } from './container-task.ts';
import { EngineRefusal, EngineUnreachable, isRefusal } from './engine.ts';
import { FOLDERS_IN_CONTAINER } from './mounts.ts';
import { ensureImage } from './pull-image.ts';

/** The engine reports these as its own failures, but they are the job's, and will be the same next time. */
const LASTING_CAUSE =
  /executable file not found|no such file or directory|permission denied|unable to find user|already in use|already allocated/i;

export interface DockerOptions extends ContainerTools {
  readonly clusterId: string;
  readonly facts: HostFacts;
  health(): DriverHealth;
}

export const dockerDriver = (options: DockerOptions): Driver => ({
  stopSignal: 'SIGTERM',
  inheritedEnvironment: {},
  foldersSeenByTask: () => FOLDERS_IN_CONTAINER,
  health: options.health,
  start: (run, launch) =>
    start(run, launch, options).catch((error: unknown) => {
      throw explained(error);
    }),
  recover: (run) => recover(run, options),
});

async function start(run: Run, launch: Launch, options: DockerOptions): Promise<RunningTask> {
  const { engine, clock, clusterId, facts } = options;
  const config = decodeDockerConfig(launch.config);
  const gateway = options.health().attributes?.bridge_ip;
  const body = {
    ...containerSpec({ run, launch, config, clusterId, facts, gateway, isBesideHolder: true }),
    Image: config.image,
  };
  await ensureImage({ engine, config, signal: launch.unwanted, announce: run.announce });
  launch.unwanted.throwIfAborted();

  const container = new Container(engine, clock, run);
  const signal = run.released;
  const create = (): Promise<void> =>
    engine.call('POST', '/containers/create', { query: { name: container.name }, body, signal });
  try {
    await create().catch(async (error: unknown) => {
      if (!isRefusal(error, 409)) throw error;
      // An agent died while the engine was making this for it. It was never started.
      await container.remove();
      await create();
    });
    await engine.call('POST', `${container.path}/start`, { signal });
  } catch (error) {
    // Without an answer there is no knowing whether it started, so it is removed in any case.
    await container.remove();
    throw error;
  }
  return new ContainerTask(run, container, options, config.tty);
}

async function recover(run: Run, options: DockerOptions): Promise<RunningTask | undefined> {
  const { engine, clock } = options;
  const container = new Container(engine, clock, run);
  const found = await container.inspect();
  if (!found) return undefined;
  try {
    if (found.Config.Labels?.[RUN_LABEL] === String(run.number)) {
      // The engine may still be starting it for the last agent. To ask again is harmless; to replace it is not.
      if (found.State.Status === 'created')
        await engine.call('POST', `${container.path}/start`, { signal: run.released });
      return new ContainerTask(run, container, options, found.Config.Tty);
    }
  } catch (error) {
    if (!(error instanceof EngineRefusal)) throw error;
  }
  await container.remove();
  return undefined;
}

function explained(error: unknown): unknown {
  if (error instanceof EngineUnreachable)
    return new StartFailure('driver', error.message, { mayPass: error.kind === 'hung' });
  if (!(error instanceof EngineRefusal)) return error;
  const mayPass = error.status >= 500 && !LASTING_CAUSE.test(error.message);
  return new StartFailure('driver', `Docker cannot start the container: ${error.message}`, { mayPass });
}
