import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { hostname } from 'node:os';
import { Readable } from 'node:stream';
import { UserError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { toTimestamp } from '../base/time.ts';
import { withAclsOff } from '../http/acls-off.ts';
import { socketGate, taskGate } from '../http/gate.ts';
import { apiHandler } from '../http/handler.ts';
import { type ClusterControl, closedForRestore, closedWhen } from '../http/routes/local-cluster.ts';
import { allRoutes } from '../http/routes.ts';
import type { Home } from '../model/cluster/home.ts';
import { encodeRehearsal, type Rehearsal } from '../model/cluster/rehearsal.ts';
import { strippedJob } from '../model/cluster/stripping.ts';
import { unsupportedIn } from '../model/jobs/unsupported.ts';
import { ownerToken } from '../server/acl/tokens.ts';
import { rehearsalOf } from '../server/rehearsal.ts';
import { Server, type ServerOptions } from '../server/server.ts';
import { lastingId } from '../server/settings.ts';
import { type Keyring, keyringIn } from '../state/keyring.ts';
import { tryLock } from '../state/lock.ts';
import { Reserve } from '../state/reserve.ts';
import { systemClock } from '../system/clock.ts';
import type { AgentConfig } from './config.ts';
import { agentControl } from './control.ts';
import { namingFullDisk } from './full-disk.ts';
import type { Defer, Ground } from './ground.ts';
import { TASK_LIMITS } from './listeners/connection-limits.ts';
import { listenOnSocket } from './listeners/listeners.ts';
import { NetworkListener } from './listeners/network.ts';
import { openState } from './open-state.ts';
import { takeOffice } from './succession.ts';

export interface Agent {
  /** Ends the agent and leaves the tasks running. */
  leave(): void;
  /** Resolves once it has let go of everything, after `leave` or `cluster down`. */
  readonly ended: Promise<void>;
}

interface Launch {
  /** Whether a command started it, and no person or service manager looks after it. */
  readonly isInBackground: boolean;
}

const agentIsStopping = (): UserError => new UserError('The agent is stopping.', { code: 'unavailable' });

const restoreLeftUnfinished = (): UserError =>
  new UserError('The snapshot was accepted, but the agent is stopping.', {
    code: 'unavailable',
    next: 'Its next start finishes the restore: nomadish cluster up',
  });

/** Undefined if another agent has the home. */
export async function startAgent(
  home: Home,
  config: AgentConfig,
  log: Log,
  launch: Launch,
): Promise<Agent | undefined> {
  const releaseLock = tryLock(home.lockFile);
  if (!releaseLock) return undefined;
  const reserve = new Reserve(home.reserveFile);
  const steps: (() => unknown)[] = [];
  const defer: Defer = (step) => steps.push(step);
  const close = async (): Promise<void> => {
    for (const step of steps.splice(0).reverse()) await step();
  };
  const orders = new EventEmitter();
  const due = { leave: false, startOver: false };
  const order = (what: keyof typeof due) => (): void => {
    due[what] = true;
    orders.emit('order');
  };
  const leave = order('leave');
  const isLeaving = (): boolean => due.leave;
  const startOver = async (): Promise<void> => {
    if (isLeaving()) throw restoreLeftUnfinished();
    order('startOver')();
    const [failure] = await once(orders, 'outcome');
    if (failure) throw failure;
  };
  const open = async (): Promise<void> => {
    const takeBack = reserve.lend();
    const { status } = await wire({ home, config, log, reserve, ...launch, leave, isLeaving, startOver, defer })
      .catch((error: unknown) => Promise.reject(namingFullDisk(error, home)))
      .finally(takeBack);
    const { Address, Pid, Warning } = status();
    if (Warning) log.warn(Warning);
    log.info(`The agent of ${home.folder} is ready at ${Address}, as process ${Pid}.`);
  };
  const serve = async (): Promise<void> => {
    while (!due.leave) {
      if (due.startOver) {
        due.startOver = false;
        await close();
        await open();
        orders.emit('outcome');
      } else await once(orders, 'order');
    }
  };
  const end = (): Promise<void> =>
    close().finally(() => {
      reserve.close();
      releaseLock();
    });
  try {
    await open();
  } catch (error) {
    await end();
    throw error;
  }
  const ended = serve()
    .then(
      () => orders.emit('outcome', restoreLeftUnfinished()),
      (error: unknown) => {
        orders.emit('outcome', error);
        throw error;
      },
    )
    .finally(end)
    .then(() =>
      log.info(existsSync(home.downMarker) ? 'The cluster is down.' : 'The agent has ended. Its tasks keep running.'),
    );
  return { leave, ended };
}

interface Wiring extends Launch {
  readonly home: Home;
  readonly config: AgentConfig;
  readonly log: Log;
  readonly reserve: Reserve;
  readonly leave: () => void;
  readonly isLeaving: () => boolean;
  /** Lets go of all but the home's lock, and resolves once it is wired anew. */
  readonly startOver: () => Promise<void>;
  readonly defer: Defer;
}

async function wire(wiring: Wiring): Promise<ClusterControl> {
  const { home, config, log, reserve, isInBackground, leave, isLeaving, startOver, defer } = wiring;
  const clock = systemClock;
  const StartedAt = toTimestamp(clock.now());
  const { database, store } = await openState(home, reserve, defer);

  const rehearsal = rehearsalOf(store.state);
  keepNoteOf(rehearsal, home, log);
  const keyring = keyringIn(home.keysFolder);
  const server = new Server({
    store,
    keyring,
    clock,
    log,
    newId: randomUUID,
    volumesFolder: home.volumesFolder,
    tokenLifetimes: config.tokenLifetimes,
    sharesHostAccess: config.sharesHostAccess,
    oidcIssuer: config.oidcIssuer,
    templateAccess: config.templateAccess,
    ...(rehearsal ? rulesOf(rehearsal, keyring) : { region: config.region, unsupportedIn }),
    nodeAccess: (nodeId) => ground.nodeAccess(nodeId),
    killKeptTasks: (nodeId, allocationId) => ground.killKeptTasks(nodeId, allocationId),
  });
  const [clusterId] = await Promise.all([lastingId(server, 'clusterId'), ownerToken(server)]);

  const network = new NetworkListener(server, config.listener);
  const { openGround } = rehearsal ? await import('./simulated-ground.ts') : await import('./machine-ground.ts');
  const ground: Ground = await openGround({
    home,
    config,
    server,
    clusterId,
    defer,
    nodeApi: () => network.nodeApi,
    serveTaskApi: (path) => listenOnSocket(path, fromTasks, TASK_LIMITS),
  });

  const { isGoingDown, ...ownControl } = agentControl({
    home,
    server,
    ground,
    network,
    rehearsal,
    StartedAt,
    isInBackground,
    leave,
    moveListener: (port) => network.listen(overNetwork, port),
  });
  let isRestoring = false;
  const control: ClusterControl = {
    ...ownControl,
    saveSnapshot: async (signal) => (await import('./snapshots/save.ts')).saveSnapshot(home, database, signal),
    async restoreSnapshot(snapshot, onAccepted) {
      const { acceptRestore } = await import('./snapshots/accept.ts');
      const restored = await acceptRestore(home, Readable.from([snapshot]), () => {
        if (isGoingDown() || isLeaving() || !database.open) throw agentIsStopping();
      });
      isRestoring = true;
      log.info('Restoring a snapshot.');
      server.stopLoops();
      onAccepted();
      await startOver();
      return restored;
    },
  };
  const { hasAcls } = config.listener;
  const identity = {
    name: config.firstNode.Name ?? hostname(),
    datacenter: config.firstNode.Datacenter ?? 'dc1',
    address: () => network.address,
    hasAcls,
  };
  const routes = allRoutes(identity, control, ground.folders, ground.volumeFolders).map((route) =>
    closedForRestore(() => isRestoring, closedWhen(isGoingDown, hasAcls ? route : withAclsOff(route))),
  );
  const serveThrough = apiHandler(server, routes);
  const overNetwork: RequestListener = serveThrough(network.gate);
  const fromTasks: RequestListener = serveThrough(taskGate);

  // The port comes first, so that a taken one stops the start before any task does.
  await network.listen(overNetwork, config.httpPort);
  defer(() => network.close());
  await ground.start();
  server.startLoops();
  defer(() => server.stopLoops());

  // The socket comes last: whoever can connect to it finds the cluster ready.
  rmSync(home.downMarker, { force: true });
  takeOffice(home);
  const socket = await listenOnSocket(home.socket, serveThrough(socketGate));
  defer(() => socket.close());
  return control;
}

/** A rehearsal takes what the real cluster would, and stores of a job no more than the import did. */
function rulesOf({ Region }: Rehearsal, keyring: Keyring): Pick<ServerOptions, 'region' | 'unsupportedIn' | 'strip'> {
  const key = keyring.get('stripping');
  if (key) return { region: Region, unsupportedIn: () => [], strip: (job) => strippedJob(job, key) };
  throw new UserError(`This rehearsal has lost its key, ${keyring.placeOf('stripping')}.`, {
    code: 'failed',
    next: 'Delete it with "nomadish cluster destroy -force", and import the cluster again.',
  });
}

/** The database decides. The note only tells commands that ask no agent. */
function keepNoteOf(rehearsal: Rehearsal | undefined, home: Home, log: Log): void {
  if (!rehearsal) rmSync(home.rehearsalNote, { force: true });
  else if (!existsSync(home.rehearsalNote)) writeFileSync(home.rehearsalNote, encodeRehearsal(rehearsal));
  if (rehearsal) log.info(`This is a rehearsal on a copy of ${rehearsal.Source}. Nodes and tasks are simulated.`);
}
