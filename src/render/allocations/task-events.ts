import { sortBy } from '../../base/collections.ts';
import { isCheckRestart } from '../../model/allocations/task-failure.ts';
import { isRestarting, type TaskEvent, type TaskStates } from '../../model/allocations/task-state.ts';
import { printable } from '../text/layout.ts';

export interface EventOfTask {
  readonly task: string;
  readonly event: TaskEvent;
}

const FAULTS = ['Driver Failure', 'Setup Failure', 'Failed Validation', 'Failed Artifact Download', 'Task hook failed'];

const isFault = ({ Type, ExitCode, Signal }: TaskEvent): boolean =>
  FAULTS.includes(Type) || (Type === 'Terminated' && (ExitCode !== 0 || Signal !== 0));

/** An exit that a check brought about is no cause of its own. */
const lastFaultIn = (events: readonly TaskEvent[] | null): TaskEvent | undefined =>
  events?.findLast((event, index) => {
    const before = events[index - 1];
    return isCheckRestart(event) || (isFault(event) && !(before && isCheckRestart(before)));
  });

const OUT_OF_MEMORY = 'It ran out of memory: raise "memory" or "memory_max" in its resources.';

export function describeEvent({ DisplayMessage, Message, Type, Details }: TaskEvent): string {
  const description = printable(DisplayMessage || Message || Type);
  return Details?.oom_killed === 'true' ? `${description}. ${OUT_OF_MEMORY}` : description;
}

function lastEventOf(states: TaskStates | null | undefined): EventOfTask | undefined {
  const last = Object.entries(states ?? {}).flatMap(([task, { Events }]) =>
    (Events ?? []).slice(-1).map((event) => ({ task, event })),
  );
  return sortBy(last, ({ event }) => event.Time).at(-1);
}

/** For each task that failed, the event that says why. Its last event says only that it was given up. */
export const causesOfFailure = (states: TaskStates | null | undefined): EventOfTask[] =>
  Object.entries(states ?? {}).flatMap(([task, { Failed, Events }]) => {
    const event = Failed ? (lastFaultIn(Events) ?? Events?.at(-1)) : undefined;
    return event ? [{ task, event }] : [];
  });

/** The one event that best says how an allocation is: why it failed or is restarting, or else the last. */
export function tellingEventOf(states: TaskStates | null | undefined): EventOfTask | undefined {
  const causesOfRestart = Object.entries(states ?? {}).flatMap(([task, state]) => {
    const event = isRestarting(state) ? lastFaultIn(state.Events) : undefined;
    return event ? [{ task, event }] : [];
  });
  return causesOfFailure(states)[0] ?? causesOfRestart[0] ?? lastEventOf(states);
}
