import type { Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { EngineUnreachable } from '../drivers/docker/engine.ts';
import { sleep } from '../waiting.ts';
import type { NameRelay } from './name-relay.ts';

const RETRY_DELAY: Nanos = SECOND;
/** A failure may be that of an engine that is busy or on its way down, and is not worth the restart of every task. */
const PATIENCE: Nanos = 30 * SECOND;

/** Where a task has been told that the relay is. */
export interface RelayUse {
  readonly allocationId: string;
  readonly network: string;
  readonly address: string;
}

/** Makes the relay anew whenever it stops. Resolves to why it is no longer at its address, or to nothing once `over`. */
export async function untilRelayIsLost(
  relay: Pick<NameRelay, 'addressOn' | 'untilStopped'>,
  { allocationId, network, address }: RelayUse,
  clock: Clock,
  over: AbortSignal,
): Promise<string | undefined> {
  let failingSince: Nanos | undefined;
  while (!over.aborted) {
    try {
      const found = await relay.addressOn(network, allocationId, over);
      over.throwIfAborted();
      if (found !== address) return 'The DNS relay was stopped, and has lost its address';
      failingSince = undefined;
      await relay.untilStopped(over);
    } catch (error) {
      if (over.aborted) break;
      // An engine that is away says nothing of the relay, which may well run on.
      failingSince = error instanceof EngineUnreachable ? undefined : (failingSince ?? clock.elapsed());
      if (failingSince !== undefined && clock.elapsed() - failingSince >= PATIENCE)
        return `The task needs other name servers, since ${messageOf(error)}`;
    }
    await sleep(clock, RETRY_DELAY, over);
  }
  return undefined;
}
