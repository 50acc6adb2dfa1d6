// The agent's part: it answers for `.consul`, and asks the host's servers about any other name.

import { randomInt } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { type Answer, decode, encode, type Question, RECURSION_DESIRED } from 'dns-packet';
import type { Log } from '../../base/log.ts';
import { nameServersIn } from '../../model/services/dns-relay.ts';
import { Forwarder, serverAt, type Upstream } from './forwarding.ts';
import {
  CODES,
  isConsulName,
  isLookup,
  isQuery,
  type Responder,
  readQuery,
  refusalOf,
  writeReply,
} from './messages.ts';
import { type Catalog, targetsOf } from './targets.ts';
import { replyFromZone, type Sources } from './zone.ts';

/** Read for each question, since a laptop's change with its network. With none listed, libc asks loopback. */
async function hostServers(): Promise<Upstream[]> {
  const listed = nameServersIn(await readFile('/etc/resolv.conf', 'utf8').catch(() => ''));
  return (listed.length > 0 ? listed : ['127.0.0.1']).map((address) => serverAt(address));
}

export function catalogResponder(catalog: Catalog, log: Log, upstreams = hostServers): Responder {
  const forwarder = new Forwarder();
  async function askOutside(question: Question): Promise<Answer[]> {
    const message = encode({ id: randomInt(2 ** 16), flags: RECURSION_DESIRED, questions: [question] });
    return answersIn(await forwarder.ask(await upstreams(), message, 'udp'));
  }
  const sources: Sources = { targetsOf: (lookup) => targetsOf(catalog, lookup), askOutside };

  return async (message, transport) => {
    if (!isQuery(message)) return undefined;
    const query = readQuery(message);
    if (!query) return refusalOf(message, CODES.malformed);
    if (!isConsulName(query.question.name)) return forwarder.ask(await upstreams(), message, transport);
    if (!isLookup(query)) return refusalOf(message, CODES.notImplemented);
    try {
      return writeReply(query, await replyFromZone(query.question, sources), transport);
    } catch (error) {
      log.error(`Cannot answer for ${JSON.stringify(query.question.name)}`, error);
      return refusalOf(message, CODES.failure);
    }
  };
}

/** As Consul does, it refuses any other name. A server that forwards everything to it then makes no circle. */
export const zoneOnly =
  (respond: Responder): Responder =>
  async (message, transport) => {
    const name = isQuery(message) ? readQuery(message)?.question.name : undefined;
    return name === undefined || isConsulName(name) ? respond(message, transport) : refusalOf(message, CODES.refused);
  };

function answersIn(reply: Buffer): Answer[] {
  try {
    return (decode(reply).answers ?? []).filter(({ type }) => ['A', 'AAAA', 'CNAME'].includes(type));
  } catch {
    return [];
  }
}
