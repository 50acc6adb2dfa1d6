import { UserError } from '../../base/errors.ts';
import type { ClusterEvent, Topic } from '../../model/event.ts';
import type { Server } from '../../server/server.ts';
import {
  all,
  anyToken,
  depending,
  holding,
  management,
  type NamespaceTest,
  type Need,
  onNodes,
  readsJobs,
  readsServices,
  toList,
  toListWhere,
} from '../needs.ts';
import type { ApiRequest } from '../request.ts';
import { type Route, route } from '../route.ts';
import { wholeNode, withoutJob } from '../views.ts';
import { wireJob } from '../wire-jobs.ts';

interface Readers {
  /** To ask for the topic by name. */
  readonly need: Need;
  /** To see one of its events. */
  readonly holds: NamespaceTest;
}

const OF_JOBS: Readers = { need: toList('read-job'), holds: readsJobs };
const OF_ACLS: Readers = { need: management, holds: ({ isManagement }) => isManagement };

const READERS: Readonly<Record<Topic, Readers>> = {
  Job: OF_JOBS,
  Evaluation: OF_JOBS,
  Deployment: OF_JOBS,
  Allocation: OF_JOBS,
  // A task may read these by a blocking query, and so may follow them here.
  Service: { need: toListWhere('"read-job"', readsServices), holds: readsServices },
  Node: { need: onNodes('read'), holds: (rights) => rights.level('node', 'read') },
  HostVolume: { need: toList('host-volume-read'), holds: holding('host-volume-read') },
  CSIVolume: { need: toList('csi-read-volume'), holds: holding('csi-read-volume') },
  ACLPolicy: OF_ACLS,
  ACLRole: OF_ACLS,
  ACLToken: OF_ACLS,
};

/** A stream of all topics leaves out what the caller may not see. One that names a topic is refused instead. */
const toSubscribe = depending((request) =>
  all(
    anyToken,
    ...topicsIn(request).flatMap(({ topic }) => (Object.hasOwn(READERS, topic) ? READERS[topic as Topic].need : [])),
  ),
);

const HEARTBEAT = '{}\n';

export const eventRoutes: readonly Route[] = [
  route('GET /v1/event/stream', toSubscribe, (request, server) => {
    const firstIndex = request.count('index') || server.index + 1;
    return {
      contentType: 'application/json',
      heartbeat: HEARTBEAT,
      stream: lines(server, Math.min(firstIndex - 1, server.index), subscriptionOf(request), request.signal),
    };
  }),
];

/** From `?topic=Topic:key`, of which either may be `*`. */
const topicsIn = (request: ApiRequest): { readonly topic: string; readonly key: string }[] =>
  request.query.getAll('topic').map((text) => {
    const [topic = '', key = '*', ...rest] = text.split(':');
    if (rest.length > 0)
      throw new UserError(`Invalid topic "${text}": write it as Topic or Topic:key`, { code: 'invalid' });
    return { topic, key };
  });

function subscriptionOf(request: ApiRequest): (event: ClusterEvent) => boolean {
  const [topics, namespace] = [topicsIn(request), request.namespaceFilter];
  return ({ Topic, Key, FilterKeys, Namespace }) =>
    (!namespace || !Namespace || Namespace === namespace) &&
    READERS[Topic].holds(request.caller.rights, Namespace) &&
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
  // As in Nomad, this tells the reader that it has subscribed.
  yield HEARTBEAT;
  while (!signal.aborted) {
    // Ending the stream tells the reader to list again, which a silent gap would not.
    if (sent < events.completeAfter) return;
    const next = events.firstAfter(sent);
    if (!next) {
      await server.until(Object.values(server.state), () => events.firstAfter(sent) !== undefined, signal);
      continue;
    }
    const Events = next.Events.filter(wants).map(shown);
    if (Events.length > 0) yield `${JSON.stringify({ Index: next.Index, Events })}\n`;
    sent = next.Index;
  }
}

/** A record looks as it does on its own route. This is left until now, since most events have no reader. */
function shown(event: ClusterEvent): object {
  const { Job, Allocation, Node } = event.Payload;
  const record = {
    Job: Job && wireJob(Job),
    Allocation: Allocation && withoutJob(Allocation),
    Node: Node && wholeNode(Node),
  };
  return { ...event, Payload: { ...event.Payload, ...record } };
}
