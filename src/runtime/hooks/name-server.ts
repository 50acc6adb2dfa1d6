import { chmodSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { groupOf } from '../../model/allocation.ts';
import { DNS_PORT } from '../../model/dns-relay.ts';
import { networkAskingRelay, ownServersOf, USUAL_GATEWAY } from '../../model/name-servers.ts';
import { OWN_ADDRESS } from '../../model/site.ts';
import { EngineUnreachable } from '../drivers/docker/engine.ts';
import { readText } from '../files.ts';
import { fileNameOf } from '../folders.ts';
import { interpolate } from '../interpolate.ts';
import { resolverText, serversWithRelay, wordsOf } from '../network/resolvers.ts';
import { type Memo, memoOf } from '../task-memo.ts';
import { sleep, whenAborted } from '../waiting.ts';
import type { TaskContext, TaskHook } from './hook.ts';

const RETRY_DELAY: Nanos = SECOND;
const LONGEST_PROBE_MS = 1000;
const MOVED = 'The DNS relay was stopped, and has lost its address';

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
  let run = new AbortController();
  return {
    name: 'name server',
    async prestart(context) {
      const memo = givenTo(context);
      const given = await untilUnwanted(context, choose(context));
      if (given || memo.read()) memo.write(given ?? null);
      const shared = context.network.shared?.resolverFile;
      if (!given || !shared) return;
      const file = resolverFileOf(context);
      writeFileSync(file, resolverText(readText(shared) ?? '', { servers: given.servers, searches: [], options: [] }));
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
      run.abort();
      run = new AbortController();
      const given = givenTo(context).read();
      if (given) void keepServed(context, given, AbortSignal.any([run.signal, context.released]));
    },
    exited: () => run.abort(),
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
    // That an engine is missing is the driver's to say. One that is only slow must not cost the task its names.
    if (error instanceof EngineUnreachable && error.kind === 'hung') throw error;
    if (!(error instanceof EngineUnreachable) && !unwanted.aborted) tell(context, error);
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

/** Makes the relay anew whenever it stops. A running container cannot be told of another address, so it restarts. */
async function keepServed(context: TaskContext, { network, relay }: Given, over: AbortSignal): Promise<void> {
  const { allocation, machine, restart } = context;
  const { nameRelay, clock, log } = machine;
  while (nameRelay && !over.aborted) {
    try {
      if ((await nameRelay.addressOn(network, allocation.ID, over)) !== relay) break;
      await nameRelay.untilStopped(over);
    } catch (error) {
      if (over.aborted) return;
      if (!(error instanceof EngineUnreachable)) break;
    }
    await sleep(clock, RETRY_DELAY, over);
  }
  if (over.aborted) return;
  await restart({ reason: MOVED, usesAttempt: false }).catch((error) => log.error('Cannot restart a task', error));
}

function tell({ server, node, machine }: TaskContext, error: unknown): void {
  const Message = `Names under .consul will not resolve in containers, since ${messageOf(error)}.`;
  server
    .recordNodeEvent(node.ID, { Subsystem: 'Network', Message, Details: null })
    .catch(() => machine.log.warn(Message));
}
