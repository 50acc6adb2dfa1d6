import { NO_RETENTION } from '../../model/cluster/collection.ts';
import { collectGarbage } from '../../server/collection.ts';
import { reconcileSummaries } from '../../server/jobs/summaries.ts';
import { management } from '../needs.ts';
import { done, type Route, route } from '../route.ts';

export const systemRoutes: readonly Route[] = [
  route('PUT /v1/system/gc', management, async (_, server) => ({ json: await collectGarbage(server, NO_RETENTION) })),
  route('PUT /v1/system/reconcile/summaries', management, async (_, server) => {
    await reconcileSummaries(server);
    return done();
  }),
];
