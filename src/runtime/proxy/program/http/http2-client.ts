import { type ClientHttp2Session, connect, constants } from 'node:http2';
import { remember } from '../../../../base/collections.ts';
import { addressOf, type Destination, type Target } from '../../plan.ts';
import { dial, Unreached } from '../dial.ts';
import { endToEnd } from './headers.ts';
import { bodyOf, send } from './http2-body.ts';
import { type Answer, type Client, KEEP_CONNECTION_MS, Refused, type Request } from './message.ts';

const sessions = new Map<string, Promise<ClientHttp2Session>>();

/** Requests share a session whatever `mayReuse` says: a server that is leaving says which of them it did not act on. */
export const http2Client: Client = async (request, { target, destination }) => {
  const key = `${destination.service} ${addressOf(target)}`;
  const session = await remember(sessions, key, () => {
    const forget = (): boolean => sessions.get(key) === opening && sessions.delete(key);
    const opening = openSession(target, destination, forget);
    opening.catch(forget);
    return opening;
  });
  if (session.closed || session.destroyed) throw new Unreached('it is closing its connection');
  return () => exchange(session, request);
};

async function openSession(target: Target, destination: Destination, forget: () => void): Promise<ClientHttp2Session> {
  const socket = Object.assign(await dial(target, destination), { allowHalfOpen: false });
  const session = connect(`http://${addressOf(target)}`, {
    createConnection: () => socket,
    settings: { enablePush: false },
  });
  session.on('error', forget).on('goaway', forget).on('close', forget);
  // Streams that are open go on.
  session.setTimeout(KEEP_CONNECTION_MS, () => {
    forget();
    session.close();
  });
  return session;
}

function exchange(session: ClientHttp2Session, { method, path, headers, body, abandoned }: Request): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const { host, ...others } = headers;
    const stream = session.request(
      { ...others, ':method': method, ':path': path, ':authority': host?.toString() },
      { endStream: !body, waitForTrailers: !!body, signal: abandoned },
    );
    const fail = (error = new Error('closed without an answer')): void =>
      reject(stream.rstCode === constants.NGHTTP2_REFUSED_STREAM ? new Refused('it refused the request') : error);
    stream.on('error', fail).on('close', fail);
    stream.on('response', (head, flags) => {
      const answer = { status: head[':status'] ?? 502, headers: endToEnd(head), body: bodyOf(stream, flags) };
      if (!answer.body) stream.resume();
      resolve(answer);
    });
    if (body) send(body, stream);
  });
}
