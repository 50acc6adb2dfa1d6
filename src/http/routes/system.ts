import { NO_RETENTION } from '../../model/collection.ts';
import { collectGarbage } from '../../server/collection.ts';
import { type Route, route } from '../route.ts';

export const systemRoutes: readonly Route[] = [
  route('PUT /v1/system/gc', 'token', async (_, server) => ({ json: await collectGarbage(server, NO_RETENTION) })),
];
