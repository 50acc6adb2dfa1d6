import type { RequestListener } from 'node:http';
import { type Gate, refusingWebPages } from '../../http/gate.ts';
import { apiHandler } from '../../http/handler.ts';
import { callerOf } from '../../server/acl/callers.ts';
import type { Server } from '../../server/server.ts';
import { refusals } from './refusals.ts';
import { consulRoutes } from './routes.ts';

/** No web page can have such a name, since none of these domains is public. */
const OWN_NAMES = /^(localhost|.+\.consul|host\.(docker|containers)\.internal)\.?$/;

/** Any token is Consul's, and means nothing here. */
const gate: Gate = {
  screen: refusingWebPages({
    answersTo: (name) => OWN_NAMES.test(name),
    otherwise: 'Use its IP address, localhost or consul.service.consul.',
  }),
  identify: (server) => callerOf(server, ''),
};

export const consulHandler = (server: Server): RequestListener =>
  apiHandler(server, [...consulRoutes, ...refusals()])(gate);
