import { createReadStream, statSync } from 'node:fs';
import type { Clock } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import { formatDuration } from '../../../base/time.ts';
import { ifPresent } from '../../files.ts';
import type { TaskFolders } from '../../folders.ts';
import { StartFailure } from '../../task/start-failure.ts';
import { endsWithin } from '../../waiting.ts';
import type { ContainerConfig } from './container-spec.ts';
import { addressOfRegistry, type Credentials, storedCredentials } from './credentials.ts';
import { type Engine, isRefusal } from './engine.ts';
import { imageName, registryOf } from './image-name.ts';
import { sourceOnHost } from './mounts.ts';
import { isDenial, mayPass, type Pulls, progressIn } from './pulls.ts';
import type { Environment } from './settings-files.ts';

export interface ImageOrder {
  readonly engine: Engine;
  readonly isPodman: boolean;
  readonly pulls: Pulls;
  readonly clock: Clock;
  readonly environment: Environment;
  readonly config: ContainerConfig;
  readonly folders: TaskFolders;
  readonly signal: AbortSignal;
  announce(message: string): void;
}

/** Gives the engine's name for it. As in Nomad, one that is here is used, unless it is `latest` or `force_pull` is set. */
export async function ensureImage(order: ImageOrder): Promise<string> {
  const { config, announce } = order;
  if (config.load) return load(order);
  const image = imageName(config.image);
  const mayUseLocal = !config.force_pull && (await isPresent(order, image));
  if (mayUseLocal && !image.endsWith(':latest')) return image;
  announce('Downloading image');
  const failure = await pullInTime(order, image, !mayUseLocal);
  if (failure === undefined) return image;
  if (!mayUseLocal) {
    throw new StartFailure('driver', `cannot pull the image "${image}": ${failure}`, { mayPass: mayPass(failure) });
  }
  // An image that was built on this machine is in no registry.
  announce(`Using the local copy of ${image}, since it cannot be pulled: ${failure}`);
  return image;
}

async function isPresent({ engine, signal }: ImageOrder, image: string): Promise<boolean> {
  try {
    await engine.call('GET', `/images/${image}/json`, { signal });
    return true;
  } catch (error) {
    if (isRefusal(error, 404)) return false;
    throw error;
  }
}

/** Gives the cause if it fails. */
async function pullInTime(order: ImageOrder, image: string, isNeeded: boolean): Promise<string | undefined> {
  const timeout = order.config.image_pull_timeout;
  const late = new AbortController();
  const pulling = pull({ ...order, signal: AbortSignal.any([order.signal, late.signal]) }, image, isNeeded);
  if (await endsWithin(order.clock, timeout, pulling)) return pulling;
  late.abort();
  return `it took longer than image_pull_timeout (${formatDuration(timeout)})`;
}

async function pull(order: ImageOrder, image: string, isNeeded: boolean): Promise<string | undefined> {
  const { engine, isPodman, pulls, config, signal, announce } = order;
  const { platform, skipsTlsCheck } = config;
  const pullWith = (credentials: Credentials | undefined): Promise<string | undefined> =>
    pulls.join(
      engine,
      { image, credentials, platform, skipsTlsCheck: isPodman && skipsTlsCheck, isRetried: isNeeded },
      { signal, announce },
    );
  const registry = registryOf(image);
  const written = writtenCredentials(config, registry);
  const credentials = written ?? (await credentialsOfUser(order, registry));
  const failure = await pullWith(credentials);
  if (failure === undefined || !isDenial(failure)) return failure;
  if (!credentials) return `${failure} (no credentials for ${registry} were found in "auth" or from "docker login")`;
  if (written && !config.auth_soft_fail) return failure;
  // A login that has lapsed is no reason to go without a public image.
  announce(`${registry} refused the credentials. Trying without them.`);
  return (await pullWith(undefined)) && failure;
}

function writtenCredentials({ auth }: ContainerConfig, registry: string): Credentials | undefined {
  if (!auth?.username && !auth?.password) return undefined;
  const { username, password, server_address } = auth;
  return { username, password, serveraddress: server_address || addressOfRegistry(registry) };
}

const credentialsOfUser = (order: ImageOrder, registry: string): Promise<Credentials | undefined> =>
  storedCredentials(registry, order.environment, order.signal).catch((error: unknown) => {
    order.signal.throwIfAborted();
    order.announce(`Pulling without credentials, since ${messageOf(error)}`);
    return undefined;
  });

/** From an archive in the task's `local` folder. With no `image`, it is the one that the archive holds. */
async function load({ engine, config, folders, signal, announce }: ImageOrder): Promise<string> {
  const failed = (cause: string): StartFailure =>
    new StartFailure('driver', `cannot load the image from "${config.load}": ${cause}`);
  const path = sourceOnHost(config.load.startsWith('/') ? config.load : `local/${config.load}`, folders);
  if (!ifPresent(() => statSync(path))?.isFile()) throw failed(`there is no file at ${path}`);
  announce('Loading image');
  const body = createReadStream(path);
  const request = { body, headers: { 'Content-Type': 'application/x-tar' }, query: { quiet: 'true' }, signal };
  const loaded = await engine
    .stream('POST', '/images/load', { ...request, timeout: config.image_pull_timeout }, async (response) => {
      const steps = [];
      for await (const step of progressIn(response)) steps.push(step);
      return steps;
    })
    .finally(() => body.destroy());
  const failure = loaded.find(({ error }) => error)?.error;
  if (failure) throw failed(failure);
  const [name] = loaded.flatMap(({ stream = '' }) => /^Loaded image[^:]*: ([^\s,]+)/.exec(stream)?.[1] ?? []);
  if (config.image) return imageName(config.image);
  if (!name) throw failed('it holds no image');
  return name;
}
