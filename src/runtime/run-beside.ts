import { finished } from 'node:stream/promises';
import { MILLISECOND, type Nanos } from '../base/time.ts';
import type { TaskContext } from './hooks/hook.ts';
import { endsWithin, whenAborted } from './waiting.ts';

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
  const session = await exec({ command });
  const streams = [session.stdout, session.stderr];
  let output = '';
  let code: number | undefined;
  for (const stream of streams) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output = `${output}${text}`.slice(-KEPT_CHARACTERS);
    });
  }
  const drained = Promise.allSettled(streams.map((stream) => finished(stream)));
  session.stdin.on('error', () => {}).end();
  const exited = session.exited.then((status) => {
    code = status;
  });
  const done = new AbortController();
  await endsWithin(clock, timeout, Promise.race([exited, whenAborted(over, done.signal)])).finally(() => done.abort());
  const ran = { code };
  if (code === undefined) session.kill();
  else await endsWithin(clock, PATIENCE_FOR_OUTPUT, drained);
  return { ...ran, output };
}
