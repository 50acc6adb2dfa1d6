import type { IncomingMessage } from 'node:http';
import { formatDuration } from '../../../base/time.ts';
import type { DockerConfig } from '../../../jobspec/drivers/docker.ts';
import { StartFailure } from '../../start-failure.ts';
import { type Engine, EngineRefusal, EngineUnreachable, isRefusal } from './engine.ts';

/** Registries and engines have no code for these, only words. Asking again will not change the answer. */
const LASTING_CAUSE =
  /not found|does not exist|manifest unknown|no matching manifest|denied|unauthorized|invalid reference/i;

interface Pull {
  readonly engine: Engine;
  readonly config: Pick<DockerConfig, 'image' | 'force_pull' | 'image_pull_timeout'>;
  readonly signal: AbortSignal;
  announce(message: string): void;
}

/** Without a tag, the engine would pull every tag there is. */
const withTag = (image: string): string => (/[:@][^/]*$/.test(image) ? image : `${image}:latest`);

/** As in Nomad, an image that is here is used, unless it is `latest` or `force_pull` is set. */
export async function ensureImage(pull: Pull): Promise<void> {
  const { config, announce } = pull;
  // The name becomes part of a path.
  if (!/^\w[\w.:@/-]*$/.test(config.image) || config.image.includes('..')) {
    throw new StartFailure('validation', `"${config.image}" is not a valid name for an image`);
  }
  const image = withTag(config.image);
  const mayUseLocal = !config.force_pull && (await isPresent(pull, image));
  if (mayUseLocal && !image.endsWith(':latest')) return;
  announce('Downloading image');
  const failure = await download(pull, image);
  if (failure === undefined) return;
  // An image that was built on this machine is in no registry.
  if (mayUseLocal) return announce(`Using the local copy of ${image}, since it cannot be pulled: ${failure}`);
  throw new StartFailure('driver', `cannot pull the image "${image}": ${failure}`, {
    mayPass: !LASTING_CAUSE.test(failure),
  });
}

async function isPresent({ engine, signal }: Pull, image: string): Promise<boolean> {
  try {
    await engine.call('GET', `/images/${image}/json`, { signal });
    return true;
  } catch (error) {
    if (isRefusal(error, 404)) return false;
    throw error;
  }
}

/** Gives the cause if it fails. */
async function download({ engine, config, signal }: Pull, image: string): Promise<string | undefined> {
  const timeout = config.image_pull_timeout;
  try {
    return await engine.stream(
      'POST',
      '/images/create',
      { query: { fromImage: image }, signal, timeout },
      errorInProgress,
    );
  } catch (error) {
    if (error instanceof EngineRefusal) return error.message;
    if (error instanceof EngineUnreachable && error.kind === 'hung')
      return `it took longer than image_pull_timeout (${formatDuration(timeout)})`;
    throw error;
  }
}

/** The answer is a line of JSON for each step, and a failure after the first is one of those lines. */
async function errorInProgress(response: IncomingMessage): Promise<string | undefined> {
  let unfinished = '';
  for await (const chunk of response.setEncoding('utf8')) {
    const lines = `${unfinished}${chunk}`.split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines.filter((each) => each.trim() !== '')) {
      const { error, errorDetail } = JSON.parse(line);
      if (errorDetail?.message ?? error) return errorDetail?.message ?? error;
    }
  }
  return undefined;
}
