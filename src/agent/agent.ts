import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { hostname } from 'node:os';
import type { Log } from '../base/log.ts';
import { toTimestamp } from '../base/time.ts';
import { VERSION } from '../base/version.ts';
import { withAclsOff } from '../http/acls-off.ts';
import { socketGate, taskGate } from '../http/gate.ts';
import { apiHandler } from '../http/handler.ts';
import { type ClusterControl, closedWhen } from '../http/routes/local-cluster.ts';
import { allRoutes } from '../http/routes.ts';
import type { Home } from '../model/home.ts';
import { unsupportedIn } from '../model/unsupported.ts';
import { openMachine } from '../runtime/machine.ts';
import type { NodeRunner } from '../runtime/node-runner.ts';
import { ownerToken } from '../server/acl-tokens.ts';
import { Server } from '../server/server.ts';
import { lastingId } from '../server/settings.ts';
import { openDatabase } from '../state/database.ts';
import { keyringIn } from '../state/keyring.ts';
import { tryLock } from '../state/lock.ts';
import { Store } from '../state/store.ts';
import { systemClock } from '../system/clock.ts';
import type { AgentConfig } from './config.ts';
import { TASK_LIMITS } from './connection-limits.ts';
import { Discovery } from './discovery.ts';
import { Fleet } from './fleet.ts';
import { FolderCollector } from './folder-collector.ts';
import { listenOnSocket } from './listeners.ts';
import { nameService } from './name-service.ts';
import { NetworkListener } from './network-listener.ts';
import { startSweeper } from './sweeper.ts';
import { volumeFoldersIn } from './volume-folders.ts';

export interface Agent {
  /** Ends the agent and leaves the tasks running. */
  leave(): void;
  /** Resolves once it has let go of everything, after `leave` or `cluster down`. */
  readonly ended: Promise<void>;
}

/** Registers a step of closing. They run last to first. */
type Defer = (step: () => unknown) => void;

/** Undefined if another agent has the home. */
export async function startAgent(home: Home, config: AgentConfig, log: Log): Promise<Agent | undefined> {
  const releaseLock = tryLock(home.lockFile);
  if (!releaseLock) return undefined;
  const steps: (() => unknown)[] = [releaseLock];
  const close = async (): Promise<void> => {
    for (const step of steps.reverse()) await step();
  };
  let leave = (): void => {};
  const leaving = new Promise<void>((resolve) => {
    leave = resolve;
  });
  try {
    const { status } = await wire({ home, config, log, leave, defer: (step) => steps.push(step) });
    const { Address, Pid, Warning } = status();
    if (Warning) log.warn(Warning);
    log.info(`The agent of ${home.folder} is ready at ${Address}, as process ${Pid}.`);
    const ended = leaving
      .then(close)
      .then(() =>
        log.info(existsSync(home.downMarker) ? 'The cluster is down.' : 'The agent has ended. Its tasks keep running.'),
      );
    return { leave, ended };
  } catch (error) {
    await close();
    throw error;
  }
}

interface Wiring {
  readonly home: Home;
  readonly config: AgentConfig;
  readonly log: Log;
  readonly leave: () => void;
  readonly defer: Defer;
}

async function wire({ home, config, log, leave, defer }: Wiring): Promise<ClusterControl> {
  const clock = systemClock;
  const StartedAt = toTimestamp(clock.now());
  const store = new Store(openDatabase(home.databaseFile));
  defer(() => store.close());

  const runners = new Map<string, NodeRunner>();
  const server = new Server({
    store,
    keyring: keyringIn(home.keysFolder),
    clock,
    log,
    newId: randomUUID,
    region: config.region,
    volumesFolder: home.volumesFolder,
    tokenLifetimes: config.tokenLifetimes,
    sharesHostAccess: config.sharesHostAccess,
    oidcIssuer: config.oidcIssuer,
    templateAccess: config.templateAccess,
    unsupportedIn,
    nodeAccess: (nodeId) => runners.get(nodeId),
    killKeptTasks: (nodeId, allocationId) => fleet.killKeptTasks(nodeId, allocationId),
  });
  const [clusterId] = await Promise.all([lastingId(server, 'clusterId'), ownerToken(server)]);

  const { allocationsFolder } = home;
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

  const network = new NetworkListener(server, config.listener);
  const { hasAcls } = config.listener;
  const fleet: Fleet = new Fleet({
    server,
    machine,
    runners,
    firstNode: config.firstNode,
    nodeApi: () => network.nodeApi,
    serveTaskApi: (path) => listenOnSocket(path, fromTasks, TASK_LIMITS),
    makeWay: () => discovery.settled(),
    consulAddressFrom: (nodeIp) => discovery.consul.addressFrom(nodeIp),
  });
  let isGoingDown = false;
  const control: ClusterControl = {
    status: () => ({
      Pid: process.pid,
      Version: VERSION,
      Home: home.folder,
      Address: network.url,
      ConsulAddress: discovery.consul.url,
      StartedAt,
      Warning: [network.warning, discovery.consul.warning].filter(Boolean).join(' ') || undefined,
    }),
    environment: async () => ({
      ...network.environment,
      NOMAD_TOKEN: (await ownerToken(server)).SecretID,
      CONSUL_HTTP_ADDR: discovery.consul.url,
    }),
    async provide({ nodes = 1, port }) {
      if (port !== undefined) await network.listen(overNetwork, port);
      await fleet.ensure(nodes);
    },
    addNode: (choices) => fleet.add(choices),
    nodes: () => fleet.nodes(),
    site: () => fleet.site(),
    addToSite: (additions) => fleet.addToSite(additions),
    stopNode: (nodeId, choices) => fleet.stop(nodeId, choices),
    startNode: (nodeId) => fleet.start(nodeId),
    removeNode: (nodeId, signal) => fleet.remove(nodeId, signal),
    async shutDown() {
      isGoingDown = true;
      server.stopLoops();
      try {
        await fleet.stopTasks();
        writeFileSync(home.downMarker, '');
      } finally {
        // After the caller has its answer. If a task would not stop, the next agent takes it over.
        setImmediate(leave);
      }
    },
  };
  const identity = {
    name: config.firstNode.Name ?? hostname(),
    datacenter: config.firstNode.Datacenter ?? 'dc1',
    address: () => network.address,
    hasAcls,
  };
  const collector = new FolderCollector(server, allocationsFolder);
  const routes = allRoutes(identity, control, collector, volumeFoldersIn(home.volumesFolder)).map((route) =>
    closedWhen(() => isGoingDown, hasAcls ? route : withAclsOff(route)),
  );
  const serveThrough = apiHandler(server, routes);
  const overNetwork: RequestListener = serveThrough(network.gate);
  const fromTasks: RequestListener = serveThrough(taskGate);

  // The port comes first, so that a taken one stops the start before any task does.
  await network.listen(overNetwork, config.httpPort);
  defer(() => network.close());
  const discovery: Discovery = new Discovery(server, machine, config);
  defer(() => discovery.close());
  defer(() => fleet.close());
  await fleet.ensure(1);
  await discovery.settled();
  server.startLoops();
  defer(() => server.stopLoops());
  defer(startSweeper(server, allocationsFolder, config.sweeping));

  // The socket comes last: whoever can connect to it finds the cluster ready.
  rmSync(home.downMarker, { force: true });
  const socket = await listenOnSocket(home.socket, serveThrough(socketGate));
  defer(() => socket.close());
  return control;
}
