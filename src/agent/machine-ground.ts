import { pick } from '../base/collections.ts';
import { openMachine } from '../runtime/machine.ts';
import type { NodeRunner } from '../runtime/node-runner.ts';
import { found } from '../server/lookups.ts';
import { Fleet } from './fleet.ts';
import { FolderCollector } from './folder-collector.ts';
import { clearFormerNodes } from './former-nodes.ts';
import type { AgentParts, Ground } from './ground.ts';
import { Discovery } from './listeners/discovery.ts';
import { nameService } from './listeners/name-service.ts';
import { rationingSockets } from './listeners/task-sockets.ts';
import { startSweeper } from './sweeper.ts';
import { stopUnknownTasks } from './unknown-tasks.ts';
import { volumeFoldersIn } from './volume-folders.ts';

/** Nodes that run real tasks on this machine. */
export async function openGround(parts: AgentParts): Promise<Ground> {
  const { home, config, server, clusterId, defer, nodeApi, serveTaskApi } = parts;
  const { clock, log } = server.options;
  const { allocationsFolder } = home;
  let discovery: Discovery;
  const machine = await openMachine({
    ...config.machine,
    allocationsFolder,
    clusterId,
    hasNode: (nodeId) => server.state.localNodes.get(nodeId) !== undefined,
    serveNames: nameService(() => discovery.catalog, log),
    environment: process.env,
    clock,
    log,
  });
  defer(() => machine.close());

  const runners = new Map<string, NodeRunner>();
  const fleet = new Fleet({
    server,
    machine,
    runners,
    firstNode: config.firstNode,
    nodeApi,
    serveTaskApi: rationingSockets(serveTaskApi, machine.platform.openFileLimit()),
    makeWay: () => discovery.settled(),
    consulAddressFrom: (nodeIp) => discovery.consul.addressFrom(nodeIp),
  });
  return {
    folders: new FolderCollector(server, allocationsFolder),
    volumeFolders: volumeFoldersIn(home.volumesFolder),
    consul: () => discovery.consul,
    nodeAccess: (nodeId) => runners.get(nodeId),
    killKeptTasks: (nodeId, allocationId) => fleet.killKeptTasks(nodeId, allocationId),
    nodes: () => fleet.nodes(),
    addNode(choices, likeId) {
      if (!likeId) return fleet.add(choices);
      const model = found(
        'node',
        fleet.nodes().find(({ ID }) => ID === likeId),
      );
      const make = pick(model, 'Datacenter', 'NodeClass', 'NodePool', 'CPU', 'MemoryMB', 'DockerHost');
      const chosen = Object.fromEntries(Object.entries(choices).filter(([, value]) => value !== undefined));
      return fleet.add({ ...make, ...chosen, Meta: { ...model.Meta, ...choices.Meta } });
    },
    stopNode: (nodeId, choices) => fleet.stop(nodeId, choices),
    startNode: (nodeId) => fleet.start(nodeId),
    removeNode: (nodeId, signal) => fleet.remove(nodeId, signal),
    site: () => fleet.site(),
    addToSite: (additions) => fleet.addToSite(additions),
    ensureNodes: (count) => fleet.ensure(count),
    stopTasks: () => fleet.stopTasks(),
    async start() {
      discovery = new Discovery(server, machine, config);
      defer(() => discovery.close());
      defer(() => fleet.close());
      await stopUnknownTasks(server, machine);
      await clearFormerNodes(server, machine);
      await fleet.ensure(1);
      await discovery.settled();
      defer(startSweeper(server, allocationsFolder, config.sweeping));
    },
  };
}
