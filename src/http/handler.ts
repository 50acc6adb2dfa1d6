import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { UserError } from '../base/errors.ts';
import { encodeRehearsal, REHEARSAL_HEADER } from '../model/cluster/rehearsal.ts';
import { rehearsalOf } from '../server/rehearsal.ts';
import type { Server } from '../server/server.ts';
import { asksForWebSocket, Channel } from './channel.ts';
import type { Gate } from './gate.ts';
import { admit } from './guard.ts';
import { assertQueryOptions } from './query-options.ts';
import { ApiRequest } from './request.ts';
import { asUserError, sendError, sendReply } from './response.ts';
import type { Reply, Route } from './route.ts';
import { routerOf } from './router.ts';

const GONE = new Error('The caller has gone.');

/** Serves the routes. Each listener has a gate of its own. */
export function apiHandler(server: Server, routes: readonly Route[]): (gate: Gate) => RequestListener {
  const rehearsal = rehearsalOf(server.state);
  const match = routerOf(routes);

  const answer = async (incoming: IncomingMessage, gate: Gate, over: AbortController): Promise<Reply> => {
    const [path = ''] = (incoming.url ?? '').split('?');
    const { route, params } = match(incoming.method ?? '', path);
    const request = new ApiRequest(incoming, {
      params,
      signal: over.signal,
      isOnSocket: gate.isOwnersSocket ?? false,
      identify: (secret) => gate.identify(server, secret),
    });
    await admit(route, request, server, (refusal) => over.abort(refusal));
    over.signal.throwIfAborted();
    assertQueryOptions(route, request, server);
    return route.handle(request, server);
  };

  return (gate) =>
    async (incoming: IncomingMessage, response: ServerResponse): Promise<void> => {
      if (rehearsal) response.setHeader(REHEARSAL_HEADER, encodeRehearsal(rehearsal));
      const over = new AbortController();
      response.once('close', () => over.abort(GONE));
      let channel: Channel | undefined;
      const fail = (error: unknown): void => {
        if (!(error instanceof UserError))
          server.options.log.error(`${incoming.method} ${loggable(incoming)} failed`, error);
        if (channel) channel.fail(asUserError(error));
        else sendError(response, error, server.index);
      };
      // A caller that is cut off hears of it at once, whatever the route is waiting for.
      over.signal.addEventListener('abort', () => {
        if (over.signal.reason !== GONE) fail(over.signal.reason);
      });
      try {
        gate.screen(incoming.headers);
        if (sendsTokenAsFrame(incoming)) {
          channel = await Channel.accept(incoming);
          incoming.headers['x-nomad-token'] = (await channel.receiveToken()) || incoming.headers['x-nomad-token'];
        }
        const reply = await answer(incoming, gate, over);
        over.signal.throwIfAborted();
        if ('converse' in reply) {
          channel ??= await Channel.accept(incoming);
          await reply.converse(channel);
          channel.end();
        } else if (channel) throw new UserError('This route has no WebSocket.', { code: 'invalid' });
        else await sendReply(response, reply);
      } catch (error) {
        if (!over.signal.aborted) fail(error);
      }
    };
}

/** A query can hold a secret, and so can the path of a token: it is easily taken for the accessor id. */
const loggable = ({ url = '' }: IncomingMessage): string => url.replace(/(?<=^\/v1\/acl\/token\/).*|\?.*/, '');

const sendsTokenAsFrame = (incoming: IncomingMessage): boolean =>
  asksForWebSocket(incoming) && /[?&]ws_handshake=(?:true|1)(?:&|$)/i.test(incoming.url ?? '');
