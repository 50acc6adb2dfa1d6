import { chmodSync, copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Clock } from '../../base/clock.ts';
import { formatDuration, type Nanos, SECOND } from '../../base/time.ts';
import { FOLDERS_IN_CONTAINER } from '../drivers/docker/mounts.ts';
import type { Driver, Launch, Run, RunningTask } from '../drivers/driver.ts';
import { readJson, writeJson } from '../files.ts';
import { obstacleToOwnNode, ownNode } from '../host/own-node.ts';
import type { Holders } from '../network/holders.ts';
import { terminated } from '../task/events.ts';
import { StartFailure } from '../task/start-failure.ts';
import { isRoot } from '../task/user.ts';
import { endsWithin } from '../waiting.ts';
import { PlanFile } from './plan-file.ts';
import { inContainer, inSandbox, type ProxyProgram } from './proxy-launch.ts';

const LONGEST_START: Nanos = 60 * SECOND;

const CARRIERS = { sandbox: inSandbox, container: inContainer };
type Carrier = keyof typeof CARRIERS;

export interface ProxyTools extends Readonly<Record<Carrier, Driver>> {
  readonly holders: Pick<Holders, 'ensureImage'>;
  readonly clock: Clock;
}

/** Runs the built-in proxy through one of two other drivers. To it, a task has started when all its ports listen. */
export const proxyDriver = (tools: ProxyTools): Driver => ({
  stopSignal: 'SIGTERM',
  inheritedEnvironment: {},
  foldersSeenByTask: () => FOLDERS_IN_CONTAINER,
  health: () => (isRoot() && isHealthy(tools.sandbox) ? tools.sandbox : tools.container).health(),
  async start(run, launch) {
    const carrier = carrierFor(launch, tools);
    const plan = new PlanFile(launch.folders);
    run.announce(`Running nomadish's built-in proxy in place of Envoy, in a ${carrier}`);
    if (carrier === 'container') await tools.holders.ensureImage(launch.unwanted);
    writeJson(carrierFile(run), carrier);
    plan.forgetReceipt();
    const task = await tools[carrier].start(run, CARRIERS[carrier](launch, await programFor(run)));
    const failure = await failureToListen(task, plan, launch, tools.clock);
    if (!failure) return carried(task, carrier, run);
    await task.destroy();
    throw new StartFailure('driver', `the built-in proxy ${failure}. Its standard error may say why`, {
      mayPass: true,
    });
  },
  async recover(run) {
    const carrier = readJson<Carrier>(carrierFile(run));
    const task = carrier && (await tools[carrier].recover(run));
    return task && carried(task, carrier, run);
  },
});

const carrierFile = ({ folder }: Run): string => join(folder, 'carrier');

const isHealthy = (driver: Driver): boolean => driver.health().state === 'healthy';

/** Only root can put a process of the host into a group's network. A job can run commands beside its proxy. */
function carrierFor({ network, forbidsExec }: Launch, { sandbox, container }: ProxyTools): Carrier {
  const refusal = (why: string): StartFailure => new StartFailure('validation', `cannot run a Connect proxy: ${why}`);
  const obstacle = obstacleToOwnNode();
  if (obstacle) throw refusal(obstacle);
  if (forbidsExec) return 'container';
  if (isHealthy(sandbox) && (isRoot() || !network)) return 'sandbox';
  if (network || isHealthy(container)) return 'container';
  throw refusal(`it needs the exec driver (${sandbox.health().description}) or Docker`);
}

/** The run has its own copy of the script, which any user can read however nomadish was installed. */
async function programFor({ folder }: Run): Promise<ProxyProgram> {
  const script = join(folder, 'proxy.cjs');
  if (!existsSync(script)) {
    copyFileSync(new URL('proxy.cjs', import.meta.url), script);
    chmodSync(script, 0o644);
  }
  return { node: await ownNode(), script };
}

/** One that is no longer wanted has not failed. It is stopped like any task that runs. */
async function failureToListen(
  task: RunningTask,
  plan: PlanFile,
  { unwanted }: Launch,
  clock: Clock,
): Promise<string | undefined> {
  const over = new AbortController();
  const listening = plan.until(() => plan.receipt !== undefined, AbortSignal.any([over.signal, unwanted]));
  const ended = task.exited.then(
    (exit) => `ended before it listened${exit ? ` (${terminated(exit).DisplayMessage})` : ''}`,
    // The agent has let go, and the next will find the task.
    () => undefined,
  );
  const outcome = Promise.race([listening.then(() => undefined), ended]);
  const isInTime = await endsWithin(clock, LONGEST_START, outcome);
  over.abort();
  return isInTime ? outcome : `did not listen within ${formatDuration(LONGEST_START)}`;
}

/** A command that is run beside the proxy gets what the proxy got. */
const carried = (task: RunningTask, carrier: Carrier, run: Run): RunningTask => ({
  exited: task.exited,
  hasExited: () => task.hasExited(),
  signal: (name, abandoned) => task.signal(name, abandoned),
  exec: async (launch, request) => task.exec(CARRIERS[carrier](launch, await programFor(run)), request),
  sample: () => task.sample(),
  ...(task.catchUp && { catchUp: task.catchUp.bind(task) }),
  destroy: () => task.destroy(),
});
