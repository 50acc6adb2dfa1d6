import { writeFileSync } from 'node:fs';
import { pick } from '../base/collections.ts';
import type { Timestamp } from '../base/time.ts';
import { VERSION } from '../base/version.ts';
import type { ClusterControl } from '../http/routes/local-cluster.ts';
import type { Snapshots } from '../http/routes/snapshots.ts';
import type { Home } from '../model/cluster/home.ts';
import type { Rehearsal } from '../model/cluster/rehearsal.ts';
import { ownerToken } from '../server/acl/tokens.ts';
import type { Server } from '../server/server.ts';
import type { Ground } from './ground.ts';
import type { NetworkListener } from './listeners/network.ts';
import { nameSuccessor, verdictOn } from './succession.ts';

interface Parts {
  readonly home: Home;
  readonly server: Server;
  readonly ground: Ground;
  readonly network: NetworkListener;
  readonly rehearsal: Rehearsal | undefined;
  readonly StartedAt: Timestamp;
  readonly isInBackground: boolean;
  readonly leave: () => void;
  readonly moveListener: (port: number) => Promise<void>;
}

interface AgentControl extends Omit<ClusterControl, keyof Snapshots> {
  isGoingDown(): boolean;
}

/** What the owner's commands ask of the agent itself: how it stands, its nodes, and its end. */
export function agentControl(parts: Parts): AgentControl {
  const { home, server, ground, network, rehearsal, StartedAt, isInBackground, leave, moveListener } = parts;
  const { log } = server.options;
  let isGoingDown = false;
  return {
    isGoingDown: () => isGoingDown,
    status: () => ({
      Pid: process.pid,
      Version: VERSION,
      Home: home.folder,
      Address: network.url,
      ConsulAddress: ground.consul().url,
      Rehearsal: rehearsal,
      StartedAt,
      Warning: [network.warning, ground.consul().warning].filter(Boolean).join(' ') || undefined,
    }),
    environment: async () => ({
      ...network.environment,
      NOMAD_TOKEN: (await ownerToken(server)).SecretID,
      CONSUL_HTTP_ADDR: ground.consul().url,
    }),
    async provide({ nodes = 1, port }) {
      if (port !== undefined) await moveListener(port);
      await ground.ensureNodes(nodes);
    },
    ...pick(ground, 'nodes', 'addNode', 'stopNode', 'startNode', 'removeNode', 'site', 'addToSite'),
    async shutDown() {
      isGoingDown = true;
      server.stopLoops();
      try {
        await ground.stopTasks();
        writeFileSync(home.downMarker, '');
      } finally {
        // After the caller has its answer. If a task would not stop, the next agent takes it over.
        setImmediate(leave);
      }
    },
    considerSuccessor(successor) {
      const Outcome = isGoingDown ? 'current' : verdictOn(successor, isInBackground);
      if (Outcome === 'leaving') {
        nameSuccessor(home, successor);
        log.info(`Making way for version ${successor.Version}.`);
        setImmediate(leave);
      }
      return { Outcome, Version: VERSION, Pid: process.pid };
    },
  };
}
