import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import createRouter, { type HTTPMethod } from 'find-my-way';
import { UserError } from '../base/errors.ts';
import type { Server } from '../server/server.ts';
import { asksForWebSocket, Channel } from './channel.ts';
import type { Gate } from './gate.ts';
import { ApiRequest } from './request.ts';
import { asUserError, sendError, sendReply } from './response.ts';
import type { Reply, Route } from './route.ts';

const LONGEST_ID = 4096;

/** Serves the routes. Each listener has a gate of its own. */
export function apiHandler(server: Server, routes: readonly Route[]): (gate: Gate) => RequestListener {
  const router = createRouter({ maxParamLength: LONGEST_ID });
  for (const route of routes)
    router.on(route.method === 'PUT' ? ['PUT', 'POST'] : route.method, route.path, () => {}, route);

  const answer = (incoming: IncomingMessage, gate: Gate, signal: AbortSignal): Reply | Promise<Reply> => {
    const [path = ''] = (incoming.url ?? '').split('?');
    if (!isDecodable(path)) throw new UserError(`${path} is not a valid path`, { code: 'invalid' });
    const match = router.find(incoming.method as HTTPMethod, path);
    const route: Route | undefined = match?.store;
    gate(incoming.headers, route?.access ?? 'token');
    if (!match || !route)
      throw new UserError(`${incoming.method} ${path} is not supported by nomadish`, { code: 'unsupported' });
    const request = new ApiRequest(incoming, match.params, signal);
    assertRegion(request, server);
    return route.handle(request, server);
  };

  return (gate) =>
    async (incoming: IncomingMessage, response: ServerResponse): Promise<void> => {
      const gone = new AbortController();
      response.once('close', () => gone.abort());
      let channel: Channel | undefined;
      try {
        if (sendsTokenAsFrame(incoming)) {
          gate(incoming.headers, 'anyone');
          channel = await Channel.accept(incoming);
          incoming.headers['x-nomad-token'] = (await channel.receiveToken()) || incoming.headers['x-nomad-token'];
        }
        const reply = await answer(incoming, gate, gone.signal);
        if ('converse' in reply) {
          channel ??= await Channel.accept(incoming);
          await reply.converse(channel);
          channel.end();
        } else if (channel) throw new UserError('This route has no WebSocket.', { code: 'invalid' });
        else await sendReply(response, reply);
      } catch (error) {
        if (gone.signal.aborted) return;
        if (!(error instanceof UserError)) server.options.log.error(`${incoming.method} ${incoming.url} failed`, error);
        if (channel) channel.fail(asUserError(error));
        else sendError(response, error, server.index);
      }
    };
}

const sendsTokenAsFrame = (incoming: IncomingMessage): boolean =>
  asksForWebSocket(incoming) && /[?&]ws_handshake=(?:true|1)(?:&|$)/i.test(incoming.url ?? '');

function isDecodable(path: string): boolean {
  try {
    decodeURIComponent(path);
    return true;
  } catch {
    return false;
  }
}

function assertRegion(request: ApiRequest, { options }: Server): void {
  const region = request.text('region') ?? options.region;
  if (region === options.region || region === 'global') return;
  throw new UserError(`No path to region "${region}": this cluster is "${options.region}".`, { code: 'invalid' });
}
