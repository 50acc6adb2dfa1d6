import { systemClock } from '../base/system-clock.ts';
import { indent } from '../render/layout.ts';
import type { Stage } from '../render/progress.ts';
import { formatTime } from '../render/units.ts';

/** Shows stages as they change. Every call of `show` has the same stages, in the same order. */
export interface ProgressDisplay {
  show(stages: readonly Stage[]): void;
  /** Leaves the last state on the screen. */
  close(): Promise<void>;
}

/** The shell's code for a command that Ctrl-C ended. */
export const INTERRUPTED_EXIT_CODE = 130;

/** Shows each state that `follow` yields, and gives the last. Undefined if the person interrupted. */
export async function showProgress<State>(
  follow: (signal: AbortSignal) => AsyncIterable<State>,
  stagesOf: (state: State) => readonly Stage[],
): Promise<State | undefined> {
  const interrupt = new AbortController();
  const onInterrupt = (): void => interrupt.abort();
  process.on('SIGINT', onInterrupt);
  const display = await openDisplay();
  try {
    let last: State | undefined;
    for await (last of follow(interrupt.signal)) display.show(stagesOf(last));
    return last;
  } catch (error) {
    if (interrupt.signal.aborted) return undefined;
    throw error;
  } finally {
    await display.close();
    process.off('SIGINT', onInterrupt);
  }
}

async function openDisplay(): Promise<ProgressDisplay> {
  if (!process.stdout.isTTY || process.env.TERM === 'dumb') return lineDisplay();
  return (await import('./live-progress.ts')).liveDisplay();
}

/** For a pipe or a log: one line for each change. */
function lineDisplay(): ProgressDisplay {
  const said = new Map<string, string>();
  const say = (key: string, text: string): void => {
    if (said.get(key) === text) return;
    said.set(key, text);
    const time = `${formatTime(systemClock.now())}  `;
    process.stdout.write(`${time}${indent(text, time.length).slice(time.length)}\n`);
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
