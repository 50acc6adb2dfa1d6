import { chmodSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { groupOf } from '../../model/allocations/allocation.ts';
import { consulNameIn } from '../../model/jobs/task-texts.ts';
import { OWN_ADDRESS } from '../../model/nodes/site.ts';
import { DNS_PORT } from '../../model/services/dns-relay.ts';
import { networkAskingRelay, ownServersOf, USUAL_GATEWAY } from '../../model/services/name-servers.ts';
import { EngineUnreachable } from '../drivers/docker/engine.ts';
import { readText } from '../files.ts';
import { fileNameOf } from '../folders.ts';
import { untilRelayIsLost } from '../names/relay-watch.ts';
import { resolverText, serversWithRelay, wordsOf } from '../network/resolvers.ts';
import { taskSetup } from '../task/events.ts';
import { interpolate } from '../task/interpolate.ts';
import { type Memo, memoOf } from '../task/memo.ts';
import { whenAborted } from '../waiting.ts';
import type { TaskContext, TaskHook } from './hook.ts';

const LONGEST_PROBE_MS = 1000;

/** The name servers that a task was started with, of which the relay is one. */
interface Given {
  readonly network: string;
  readonly relay: string;
  readonly servers: readonly string[];
}

const givenTo = (context: TaskContext): Memo<Given | null> => memoOf(context, 'names');
const resolverFileOf = ({ recordsFolder, task }: TaskContext): string =>
  join(recordsFolder, `${fileNameOf(task.Name)}.resolv`);

/** Makes the DNS relay a task's name server. Where that cannot be, the task keeps those that it would have had. */
export function nameServerHook(): TaskHook {
  let run: AbortController | undefined;
  return {
    name: 'name server',
    async prestart(context) {
      const memo = givenTo(context);
      const given = await untilUnwanted(context, choose(context));
      if (given || memo.read()) memo.write(given ?? null);
      if (!given) return;
      const { shared, resolvers } = context.network;
      const inherited = readText(shared?.resolverFile ?? resolvers?.file ?? '/etc/resolv.conf') ?? '';
      const file = resolverFileOf(context);
      writeFileSync(file, resolverText(inherited, { servers: given.servers, searches: [], options: [] }));
      chmodSync(file, 0o644);
    },
    supplies(context) {
      const given = givenTo(context).read();
      if (!given) return undefined;
      const { searches = [], options = [] } = context.network.resolvers ?? {};
      const file = resolverFileOf(context);
      return { resolvers: { servers: given.servers, searches, options, file, includesTasksOwn: true } };
    },
    poststart(context) {
      run?.abort();
      run = new AbortController();
      const given = givenTo(context).read();
      if (given) void keepServed(context, given, AbortSignal.any([run.signal, context.released]));
    },
    exited: () => run?.abort(),
  };
}

/** The relay is shared, so its start is not given up for one task. That task only stops waiting. */
async function untilUnwanted<Result>({ unwanted }: TaskContext, work: Promise<Result>): Promise<Result | undefined> {
  const over = new AbortController();
  const givingUp = whenAborted(unwanted, over.signal).then(() => undefined);
  return Promise.race([work, givingUp]).finally(() => over.abort());
}

async function choose(context: TaskContext): Promise<Given | undefined> {
  const { allocation, task, machine, unwanted } = context;
  const group = groupOf(allocation);
  const network = networkAskingRelay(task, group, (text) => interpolate(text, context.variables()));
  if (!network || !machine.nameRelay || isOnAnotherEngine(context)) return undefined;
  const own = wordsOf(ownServersOf(task, group), context.variables());
  const vacant = await vacantAmong(own, context);
  if (own.length > 0 && vacant.length === 0) return undefined;
  try {
    const relay = await machine.nameRelay.addressOn(network, allocation.ID, unwanted);
    return relay ? { network, relay, servers: serversWithRelay(own, vacant, relay) } : undefined;
  } catch (error) {
    // An engine that is only slow must not cost the task its names.
    if (error instanceof EngineUnreachable && error.kind === 'hung') throw error;
    if (!unwanted.aborted) tell(context, error);
    return undefined;
  }
}

/** Podman's containers cannot reach Docker's, unless they are in a group's network. */
const isOnAnotherEngine = ({ task, machine, network }: TaskContext): boolean =>
  task.Driver === 'podman' &&
  !machine.drivers.get('podman')?.health().attributes?.stand_in &&
  (network.mode !== 'bridge' || Boolean(task.Config?.network_mode));

/** The servers by which a job means "this node's", unless the node does have a name server there. */
async function vacantAmong(servers: readonly string[], { node, machine }: TaskContext): Promise<string[]> {
  const ofNode = [node.Attributes[OWN_ADDRESS], machine.nameRelay?.gateway];
  const isVacant = async (server: string): Promise<boolean> =>
    ofNode.includes(server) ? !(await hasNameServer(server)) : server === USUAL_GATEWAY;
  const verdicts = await Promise.all(servers.map(isVacant));
  return servers.filter((_, index) => verdicts[index]);
}

function hasNameServer(host: string): Promise<boolean> {
  const socket = connect({ host, port: DNS_PORT, timeout: LONGEST_PROBE_MS });
  return new Promise<boolean>((resolve) => {
    socket.on('connect', () => resolve(true));
    for (const event of ['error', 'timeout']) socket.on(event, () => resolve(false));
  }).finally(() => socket.destroy());
}

/** A running container cannot be told of other servers, so a task that has lost the relay for good restarts. */
async function keepServed(context: TaskContext, { network, relay }: Given, over: AbortSignal): Promise<void> {
  const { allocation, machine, restart } = context;
  const { nameRelay, clock, log } = machine;
  if (!nameRelay) return;
  const reason = await untilRelayIsLost(
    nameRelay,
    { allocationId: allocation.ID, network, address: relay },
    clock,
    over,
  );
  if (reason) await restart({ reason, usesAttempt: false }).catch((error) => log.error('Cannot restart a task', error));
}

/** A missing engine is no news of the node. A task hears only if it is seen to use such a name. */
function tell({ server, node, machine, task, emit }: TaskContext, error: unknown): void {
  const name = consulNameIn(task);
  if (name) emit(taskSetup(`${name} will not resolve, since ${messageOf(error)}`));
  if (error instanceof EngineUnreachable) return;
  const Message = `Names under .consul will not resolve in containers, since ${messageOf(error)}.`;
  server
    .recordNodeEvent(node.ID, { Subsystem: 'Network', Message, Details: null })
    .catch(() => machine.log.warn(Message));
}
