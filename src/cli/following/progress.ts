import type { Stage } from '../../render/rollout/progress.ts';
import { indent } from '../../render/text/layout.ts';
import { forTerminal } from '../../render/text/terminal.ts';
import { formatTime } from '../../render/text/units.ts';
import { systemClock } from '../../system/clock.ts';
import { unlessInterrupted } from '../interrupt.ts';

/** Shows stages as they change. Every call of `show` has the same stages, in the same order. */
export interface ProgressDisplay {
  show(stages: readonly Stage[]): void;
  /** Leaves the last state on the screen. */
  close(): Promise<void>;
}

export type Follow<State> = (signal: AbortSignal) => AsyncIterable<State>;

/** Shows each state that `follow` yields, and gives the last. Undefined if the person interrupted. */
export async function showProgress<State>(
  follow: Follow<State>,
  stagesOf: (state: State) => readonly Stage[],
  stream: NodeJS.WriteStream = process.stdout,
): Promise<State | undefined> {
  let last: State | undefined;
  const hasFinished = await unlessInterrupted(async (signal) => {
    const display = await openDisplay(stream);
    try {
      for await (last of follow(signal)) display.show(stagesOf(last));
    } finally {
      await display.close();
    }
  });
  return hasFinished ? last : undefined;
}

/** The same following, which simply ends at the limit. */
export const within = <State>(limit: AbortSignal | undefined, follow: Follow<State>): Follow<State> =>
  async function* (signal) {
    try {
      yield* follow(limit ? AbortSignal.any([signal, limit]) : signal);
    } catch (error) {
      if (!limit?.aborted) throw error;
    }
  };

async function openDisplay(stream: NodeJS.WriteStream): Promise<ProgressDisplay> {
  if (stream !== process.stdout || !stream.isTTY || process.env.TERM === 'dumb') return lineDisplay(stream);
  return (await import('./live-progress.ts')).liveDisplay();
}

/** For a pipe or a log: one line for each change. */
function lineDisplay(stream: NodeJS.WriteStream): ProgressDisplay {
  const said = new Map<string, string>();
  const say = (key: string, text: string): void => {
    if (said.get(key) === text) return;
    said.set(key, text);
    const time = `${formatTime(systemClock.now())}  `;
    stream.write(`${time}${indent(forTerminal(text), time.length).slice(time.length)}\n`);
  };
  return {
    show(stages) {
      for (const [at, { state, title, rows }] of stages.entries()) {
        if (state === 'active') say(`stage ${at}`, title);
        for (const { key, text } of rows) say(key, indent(text));
        if (state !== 'upcoming') say(`stage ${at}`, title);
      }
    },
    close: async () => {},
  };
}
