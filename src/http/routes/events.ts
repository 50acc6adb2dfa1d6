import { UserError } from '../../base/errors.ts';
import type { ClusterEvent } from '../../model/event.ts';
import type { Server } from '../../server/server.ts';
import type { ApiRequest } from '../request.ts';
import { type Route, route } from '../route.ts';

export const eventRoutes: readonly Route[] = [
  route('GET /v1/event/stream', 'token', (request, server) => {
    const firstIndex = request.count('index') || server.index + 1;
    return {
      contentType: 'application/json',
      heartbeat: '{}\n',
      stream: lines(server, Math.min(firstIndex - 1, server.index), subscriptionOf(request), request.signal),
    };
  }),
];

/** From `?topic=Topic:key` (either may be `*`) and the namespace. */
function subscriptionOf(request: ApiRequest): (event: ClusterEvent) => boolean {
  const topics = request.query.getAll('topic').map((text) => {
    const [topic = '', key = '*', ...rest] = text.split(':');
    if (rest.length > 0)
      throw new UserError(`Invalid topic "${text}": write it as Topic or Topic:key`, { code: 'invalid' });
    return { topic, key };
  });
  const namespace = request.namespaceFilter;
  return ({ Topic, Key, FilterKeys, Namespace }) =>
    (!namespace || !Namespace || Namespace === namespace) &&
    (topics.length === 0 ||
      topics.some(({ topic, key }) => ['*', Topic].includes(topic) && ['*', Key, ...(FilterKeys ?? [])].includes(key)));
}

/** Reads the feed at the pace of the connection. As in Nomad, a start that is too far back begins at the oldest. */
async function* lines(
  server: Server,
  afterIndex: number,
  wants: (event: ClusterEvent) => boolean,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const { events } = server;
  let sent = Math.max(afterIndex, events.completeAfter);
  while (!signal.aborted) {
    // Ending the stream tells the reader to list again, which a silent gap would not.
    if (sent < events.completeAfter) return;
    const next = events.firstAfter(sent);
    if (!next) {
      await server.until(Object.values(server.state), () => events.firstAfter(sent) !== undefined, signal);
      continue;
    }
    const Events = next.Events.filter(wants);
    if (Events.length > 0) yield `${JSON.stringify({ Index: next.Index, Events })}\n`;
    sent = next.Index;
  }
}
