import type { FolderCollection } from '../http/routes/folder-collection.ts';
import type { ClusterControl } from '../http/routes/local-cluster.ts';
import type { Home } from '../model/cluster/home.ts';
import type { ServerLink } from '../runtime/server-link.ts';
import type { VolumeFolders } from '../server/host-volumes/host-volumes.ts';
import type { NodeApi } from '../server/nodes/nodes.ts';
import type { Server, ServerOptions } from '../server/server.ts';
import type { AgentConfig } from './config.ts';

/**
 * All of an agent beyond its server and its API: this machine, or the simulation of a rehearsal.
 * An agent loads the code of only one, so a rehearsal has nothing to start a task with.
 */
export interface Ground
  extends Pick<ServerOptions, 'nodeAccess' | 'killKeptTasks'>,
    Pick<ClusterControl, 'nodes' | 'addNode' | 'stopNode' | 'startNode' | 'removeNode' | 'site' | 'addToSite'> {
  readonly folders: FolderCollection;
  readonly volumeFolders: VolumeFolders;
  consul(): { readonly url?: string; readonly warning?: string };
  /** Called once the API has its port. Resolves when the nodes are ready. */
  start(): Promise<void>;
  ensureNodes(count: number): Promise<void>;
  stopTasks(): Promise<void>;
}

/** Registers a step of closing. They run last to first. */
export type Defer = (step: () => unknown) => void;

/** What the agent has by the time that it opens its ground. */
export interface AgentParts {
  readonly home: Home;
  readonly config: AgentConfig;
  readonly server: Server;
  readonly clusterId: string;
  readonly defer: Defer;
  readonly nodeApi: () => NodeApi;
  readonly serveTaskApi: ServerLink['serveTaskApi'];
}
