import { printable } from '../../base/words.ts';
import { readAllocation } from '../../client/allocations/details.ts';
import { restartAndWait } from '../../client/allocations/restart-allocation.ts';
import { signalAllocation } from '../../client/allocations/signal-allocation.ts';
import { stopAllocation } from '../../client/jobs/steer-job.ts';
import { mayBeLive } from '../../model/allocations/allocation.ts';
import { shortId } from '../../model/record.ts';
import { signalNamed } from '../../system/signals.ts';
import type { WatchedAllocation } from '../model/watched.ts';
import type { Binding } from '../pages/page.ts';
import type { Session } from '../session.ts';
import { action, agreesTo, chooseAmong, qualified, type Target } from './action.ts';
import { openShell } from './shell.ts';

interface Tasks extends Target {
  readonly allocation: WatchedAllocation;
  /** Undefined for all that run. */
  readonly task?: string;
}

const USUAL_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM', 'SIGKILL', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2'];
const ANOTHER_SIGNAL = 'another…';

/** By the job's type. */
const AFTER_STOP: Readonly<Record<string, string>> = {
  service: 'A new one takes its place, perhaps on another node.',
  batch: 'It is replaced only if it has a reschedule attempt left.',
  system: 'It is not replaced until the job is next evaluated.',
};

export function allocationActions(session: Session, allocation: WatchedAllocation): Binding[] {
  const target = targetOf(session, allocation);
  return [
    ...(runningTasks(allocation).length > 0 ? whileRunning(target) : []),
    ...(mayBeLive(allocation) ? [action('ctrl+d', 'stop', stop, target)] : []),
  ];
}

export const taskActions = (session: Session, allocation: WatchedAllocation, task: string): Binding[] =>
  runningTasks(allocation).includes(task) ? whileRunning(targetOf(session, allocation, task)) : [];

const whileRunning = (target: Tasks): Binding[] => [
  action('s', 'shell', shell, target),
  action('r', 'restart', restart, target),
  action('ctrl+k', 'signal', signal, target),
];

function targetOf(session: Session, allocation: WatchedAllocation, task?: string): Tasks {
  const whole = `${qualified(allocation.Name, allocation)} (${shortId(allocation.ID)})`;
  return { session, allocation, task, name: task === undefined ? whole : `task "${printable(task)}" of ${whole}` };
}

const runningTasks = ({ TaskStates }: WatchedAllocation): string[] =>
  Object.entries(TaskStates ?? {}).flatMap(([name, { State }]) => (State === 'running' ? name : []));

async function shell({ session, allocation, task: named, name }: Tasks): Promise<void> {
  const options = runningTasks(allocation).map((each) => ({ label: each, value: each }));
  const task = named ?? (await chooseAmong(session, `Open a shell in which task of ${name}?`, options));
  if (task !== undefined) await openShell(targetOf(session, allocation, task), { allocation, task });
}

async function restart({ session, allocation, task, name }: Tasks): Promise<void> {
  if (!(await agreesTo(session, `Restart ${name}`, 'It keeps its node, ports and files.'))) return;
  session.say(`Restarting ${name}…`);
  await restartAndWait(session.api, allocation, [{ TaskName: task }], session.signal);
  session.say(`Restarted ${name}.`);
}

async function signal({ session, allocation, task, name }: Tasks): Promise<void> {
  const options = [...USUAL_SIGNALS, ANOTHER_SIGNAL].map((each) => ({ label: each, value: each }));
  const chosen = await session.choose({ question: `Send which signal to ${name}?`, options });
  const written = chosen === ANOTHER_SIGNAL ? (await session.ask({ label: 'Signal:' }))?.trim() : chosen;
  if (!written || !(await agreesTo(session, `Send ${signalNamed(written)} to ${name}`))) return;
  session.say(`Sent ${await signalAllocation(session.api, allocation, task, written)} to ${name}.`);
}

async function stop({ session, allocation, name }: Tasks): Promise<void> {
  const { Type } = (await readAllocation(session.api, allocation)).Job;
  if (!(await agreesTo(session, `Stop ${name}`, AFTER_STOP[Type]))) return;
  await stopAllocation(session.api, allocation, { noShutdownDelay: false, reschedule: Type === 'batch' });
  session.say(`Told ${name} to stop.`);
}
