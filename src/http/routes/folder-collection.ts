import { nodeById } from '../../server/lookups.ts';
import { onAllocation, onNodes } from '../needs.ts';
import { done, type Route, route } from '../route.ts';

/** What these routes need of the agent. Each resolves once the folders are gone. */
export interface FolderCollection {
  collectAll(nodeId: string | undefined): Promise<void>;
  collectOne(allocationId: string): Promise<void>;
}

/** Nomad's own client asks for these with GET. */
export const folderCollectionRoutes = (folders: FolderCollection): Route[] =>
  (['GET', 'PUT'] as const).flatMap((method) => [
    route(`${method} /v1/client/gc`, onNodes('write'), async (request, { state }) => {
      const nodeId = request.text('node_id');
      await folders.collectAll(nodeId && nodeById(state, nodeId).ID);
      return done();
    }),
    route(`${method} /v1/client/allocation/:id/gc`, onAllocation('gc-allocation'), async ({ id }) => {
      await folders.collectOne(id);
      return done();
    }),
  ]);
