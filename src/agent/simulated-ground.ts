import { UserError } from '../base/errors.ts';
import type { LocalNode, NodeChoices } from '../model/nodes/local-node.ts';
import { fingerprintOf } from '../model/nodes/node.ts';
import { type NodeMeta, nodeMeta } from '../model/nodes/node-meta.ts';
import { nodeLike, withoutUnique } from '../runtime/simulated/new-node.ts';
import { simulatedCheckResults } from '../runtime/simulated/report.ts';
import { simulatedController } from '../runtime/simulated/storage.ts';
import { nodeById } from '../server/lookups.ts';
import type { NodeAccess } from '../server/nodes/access.ts';
import {
  addLocalNode,
  forgetStop,
  localNodeById,
  localNodesOf,
  recordStop,
  removeLocalNode,
} from '../server/nodes/local-nodes.ts';
import { registerNode } from '../server/nodes/nodes.ts';
import type { AgentParts, Ground } from './ground.ts';
import { Simulation } from './simulation.ts';

/** Nodes and tasks that exist only in the store. Nothing here may start a program, open a connection or make a file. */
export function openGround({ server, defer, nodeApi }: AgentParts): Ground {
  const { state, options } = server;
  const simulation = new Simulation(server);

  function metaOf(nodeId: string): NodeMeta {
    const { Meta, DynamicMeta } = localNodeById(state, nodeId);
    return nodeMeta(Meta, DynamicMeta);
  }

  const register = (nodeId: string, Meta = nodeById(state, nodeId).Meta): Promise<void> =>
    registerNode(server, { ...fingerprintOf(nodeById(state, nodeId)), Meta }, nodeApi());

  const accessTo = (nodeId: string): NodeAccess => ({
    meta: () => metaOf(nodeId),
    setDynamicMeta: () => register(nodeId, metaOf(nodeId).Meta),
    allocationChecks: (allocation) => simulatedCheckResults(allocation, options.clock.now()),
    restartTasks: (allocation, { TaskName }) => simulation.restart(allocation, TaskName),
    csiController: () => simulatedController,
    releaseVolumes: async () => {},
    hostUsage: async () => refuse('nothing is measured'),
    allocationUsage: async () => refuse('nothing is measured'),
    readLogs: () => refuse('there are no logs'),
    files: () => refuse('there are no files'),
    signalTasks: async () => refuse('there is no process to signal'),
    exec: async () => refuse('no command can run in them'),
  });

  async function addNode(choices: NodeChoices, likeId: string | undefined): Promise<LocalNode> {
    if (!likeId || choices.DockerHost) throw needsModel();
    const model = nodeById(state, likeId);
    const Meta = { ...withoutUnique(model.Meta), ...choices.Meta };
    const node = await addLocalNode(server, { ...choices, Meta });
    await registerNode(server, nodeLike(model, node), nodeApi());
    return node;
  }

  return {
    folders: { collectAll: async () => {}, collectOne: async () => {} },
    volumeFolders: {
      make: async (volumeId) => `/simulated/${volumeId}`,
      remove: async () => {},
      removeCsi: async () => {},
      verify: async () => {},
    },
    consul: () => ({}),
    nodeAccess(nodeId) {
      const node = state.localNodes.get(nodeId);
      return node && !node.Stopped ? accessTo(nodeId) : undefined;
    },
    killKeptTasks: async () => {},
    nodes: () => localNodesOf(state),
    addNode,
    stopNode: (nodeId, choices) => recordStop(server, nodeId, choices),
    // Sent together, they share a commit, so no crash leaves a node that is neither stopped nor ready.
    startNode: async (nodeId) => void (await Promise.all([register(nodeId), forgetStop(server, nodeId)])),
    removeNode: (nodeId, signal) => removeLocalNode(server, nodeId, signal),
    site: notFitted,
    addToSite: async () => notFitted(),
    async ensureNodes(count) {
      if (count > Math.max(1, localNodesOf(state).length)) throw needsModel();
    },
    stopTasks: async () => simulation.stop(),
    async start() {
      simulation.start();
      defer(() => simulation.stop());
    },
  };
}

function refuse(consequence: string): never {
  throw new UserError(`This is a rehearsal: its nodes and tasks are simulated, so ${consequence}.`, {
    code: 'unsupported',
  });
}

const needsModel = (): UserError =>
  new UserError('In a rehearsal, a new node is a simulated copy of one that is there.', {
    code: 'invalid',
    next: 'Name that one: nomadish node add -like NODE',
  });

function notFitted(): never {
  throw new UserError('A rehearsal is not fitted to a job, since it shows what the real cluster would do.', {
    code: 'unsupported',
    next: 'To try more nodes: nomadish node add -like NODE',
  });
}
