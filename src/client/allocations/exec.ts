import { on } from 'node:events';
import type { Writable } from 'node:stream';
import type { WebSocket } from 'ws';
import { messageOf, UserError } from '../../base/errors.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { ExecInputFrame, ExecOutputFrame, StreamPiece, WindowSize } from '../../model/allocations/exec.ts';
import { type Api, type Query, route } from '../api/api.ts';

const HEARTBEAT_MS = 10_000;
const MOST_UNREAD_FRAMES = 8;
const LARGEST_PIECE_BYTES = 2 ** 16;

export interface TaskAddress {
  readonly allocation: Pick<Allocation, 'ID' | 'Namespace' | 'JobID' | 'TaskGroup'>;
  readonly task: string;
}

export interface Window {
  size(): WindowSize;
  /** Returns a way to stop. */
  onResize(listener: () => void): () => void;
}

/** This side's ends of a command's streams. They are never closed from here. */
export interface Attachment {
  readonly stdin?: AsyncIterable<Uint8Array>;
  readonly stdout: Writable;
  readonly stderr: Writable;
  /** If there is one, the command gets a terminal of its size. */
  readonly window?: Window;
  /** Hangs up, which ends the command. The call then rejects. */
  readonly signal?: AbortSignal;
}

/** Runs a command inside a task, and gives its exit code once all of its output is written. */
export const execInTask = (
  api: Api,
  { allocation, task }: TaskAddress,
  command: readonly string[],
  attachment: Attachment,
): Promise<number> =>
  attach(
    api,
    route`/v1/client/allocation/${allocation.ID}/exec`,
    { namespace: allocation.Namespace, task, command: JSON.stringify(command) },
    attachment,
  );

/** As `execInTask`, for one of the task's `action` blocks. */
export const runAction = (
  api: Api,
  { allocation, task }: TaskAddress,
  action: string,
  attachment: Attachment,
): Promise<number> =>
  attach(
    api,
    route`/v1/job/${allocation.JobID}/action`,
    { namespace: allocation.Namespace, allocID: allocation.ID, group: allocation.TaskGroup, task, action },
    attachment,
  );

async function attach(api: Api, path: string, query: Query, attachment: Attachment): Promise<number> {
  const { window, signal } = attachment;
  const socket = await api.webSocket(path, { ...query, tty: window !== undefined }, signal);
  const sendSize = (): void => {
    const size = window?.size();
    if (size) void send(socket, { tty_size: { height: size.rows, width: size.columns } });
  };
  const stopWatching = window?.onResize(sendSize);
  const beating = setInterval(() => void send(socket, {}), HEARTBEAT_MS);
  const over = new AbortController();
  try {
    signal?.throwIfAborted();
    sendSize();
    return await new Promise((resolve, reject) => {
      // An output that takes no more must not keep a person from hanging up.
      signal?.addEventListener('abort', () => reject(signal.reason), { signal: over.signal });
      receiveOutput(socket, attachment).then(resolve, reject);
      sendInput(socket, attachment).catch(reject);
    });
  } catch (error) {
    // Nomad accepts the WebSocket first, and refuses by closing it.
    return await api.rethrowExplained(error, path, query);
  } finally {
    over.abort();
    clearInterval(beating);
    stopWatching?.();
    socket.terminate();
  }
}

async function sendInput(socket: WebSocket, { stdin, window }: Attachment): Promise<void> {
  for await (const chunk of stdin ?? []) {
    for (let from = 0; from < chunk.length; from += LARGEST_PIECE_BYTES) {
      const data = Buffer.from(chunk.subarray(from, from + LARGEST_PIECE_BYTES)).toString('base64');
      if (!(await send(socket, { stdin: { data } }))) return;
    }
  }
  // Nomad hangs a terminal up when its input is closed, and the command's output would be cut short.
  if (!window) await send(socket, { stdin: { close: true } });
}

/** False if the connection is lost, which is for the reader to report. */
const send = (socket: WebSocket, frame: ExecInputFrame): Promise<boolean> =>
  new Promise((resolve) => socket.send(JSON.stringify(frame), (error) => resolve(!error)));

async function receiveOutput(socket: WebSocket, { stdout, stderr }: Attachment): Promise<number> {
  let reason = '';
  socket.once('close', (_code, said) => {
    reason = String(said);
  });
  for await (const frame of framesOf(socket)) {
    await write(stdout, frame.stdout);
    await write(stderr, frame.stderr);
    if (frame.exited) return frame.result?.exit_code ?? 0;
    if (frame.error) throw new UserError(frame.error, { code: 'failed' });
  }
  throw reason ? new UserError(reason, { code: 'failed' }) : lost();
}

async function* framesOf(socket: WebSocket): AsyncGenerator<ExecOutputFrame> {
  const messages = on(socket, 'message', { close: ['close'], highWaterMark: MOST_UNREAD_FRAMES });
  socket.resume();
  try {
    for await (const [message] of messages) yield JSON.parse(String(message)) ?? {};
  } catch (cause) {
    throw lost(cause);
  }
}

const write = (output: Writable, piece: StreamPiece | undefined): Promise<void> =>
  new Promise((resolve, reject) => {
    if (!piece?.data) return resolve();
    output.write(Buffer.from(piece.data, 'base64'), (error) => (error ? reject(error) : resolve()));
  });

const lost = (cause?: unknown): UserError =>
  new UserError('The connection was lost before the command had ended.', {
    code: 'unavailable',
    why: cause === undefined ? undefined : messageOf(cause),
    cause,
  });
