import { finished } from 'node:stream/promises';
import type { Clock } from '../../base/clock.ts';
import { MILLISECOND, type Nanos } from '../../base/time.ts';
import type { ExecSession } from '../drivers/driver.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { endsWithin, sleep, whenAborted } from '../waiting.ts';

const KEPT_CHARACTERS = 4096;

/** A child that the command left behind may keep its output open. */
const PATIENCE_FOR_OUTPUT: Nanos = 250 * MILLISECOND;

export interface Ran {
  /** Undefined if it had to be killed. */
  readonly code: number | undefined;
  /** The end of both streams. */
  readonly output: string;
}

/** Runs a command in a task, with no input, until it ends, `timeout` passes or `over` aborts. */
export async function runBeside(
  { exec, machine: { clock } }: Pick<TaskContext, 'exec' | 'machine'>,
  command: readonly string[],
  timeout: Nanos,
  over: AbortSignal,
): Promise<Ran> {
  const done = new AbortController();
  const cutShort = Promise.race([sleep(clock, timeout, done.signal), whenAborted(over, done.signal)]);
  const starting = exec({ command });
  try {
    // An engine that hangs does not even start it.
    const session = await Promise.race([starting, cutShort]);
    if (session) return await seeThrough(session, cutShort, clock);
    starting.then((late) => late.kill()).catch(() => {});
    return { code: undefined, output: '' };
  } finally {
    done.abort();
  }
}

async function seeThrough(session: ExecSession, cutShort: Promise<void>, clock: Clock): Promise<Ran> {
  const streams = [session.stdout, session.stderr];
  let output = '';
  for (const stream of streams) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output = `${output}${text}`.slice(-KEPT_CHARACTERS);
    });
  }
  const drained = Promise.allSettled(streams.map((stream) => finished(stream)));
  session.stdin.on('error', () => {}).end();
  const code = await Promise.race([session.exited, cutShort.then(() => undefined)]);
  if (code === undefined) session.kill();
  else await endsWithin(clock, PATIENCE_FOR_OUTPUT, drained);
  return { code, output };
}
