import { type Nanos, SECOND } from '../../../base/time.ts';
import { LONGEST_OUTPUT_BYTES } from '../../checks/probe.ts';
import { sleep } from '../../waiting.ts';
import type { HealthNews } from '../driver.ts';
import type { Container, Inspection } from './container.ts';
import type { ContainerTools } from './container-output.ts';

const RETRY_DELAY: Nanos = SECOND;
const STATUSES = ['starting', 'healthy', 'unhealthy'] as const;

/**
 * Tells how the image's HEALTHCHECK stands, now and at each of the engine's events, until `over` aborts.
 * A container that has none costs one question.
 */
export async function watchContainerHealth(
  container: Container,
  { engine, clock }: ContainerTools,
  tell: (news: HealthNews) => void,
  over: AbortSignal,
): Promise<void> {
  const filters = JSON.stringify({ container: [container.name], event: ['health_status'] });
  const look = async (): Promise<boolean> => {
    const news = healthIn(await container.inspect());
    if (news && !over.aborted) tell(news);
    return news !== undefined;
  };
  while (!over.aborted) {
    // The engine replays what has happened since, so nothing falls between the look and the listening.
    const query = { filters, since: String(Math.floor(clock.now() / SECOND)) };
    if (!(await look())) return;
    await engine
      .stream('GET', '/events', { query, signal: over, timeout: Infinity }, async (events) => {
        for await (const _ of events) await look();
      })
      // The next look makes up for whatever is missed.
      .catch(() => {});
    await sleep(clock, RETRY_DELAY, over);
  }
}

/** The engine calls every container that has stopped unhealthy. */
function healthIn(found: Inspection | undefined): HealthNews | undefined {
  const health = found?.State.Running ? found.State.Health : undefined;
  const Status = STATUSES.find((each) => each === health?.Status);
  return Status && { Status, Output: health?.Log?.at(-1)?.Output.slice(0, LONGEST_OUTPUT_BYTES) ?? '' };
}
