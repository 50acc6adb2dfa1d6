import type { Readable, Writable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { bool, natural } from '../jobspec/kinds.ts';
import type { ExecOutputFrame, WindowSize } from '../model/allocations/exec.ts';
import type { RunningCommand } from '../server/nodes/access.ts';
import type { Channel } from './channel.ts';
import type { JsonFields } from './json-fields.ts';

const USUAL_SIZE: WindowSize = { rows: 24, columns: 80 };
const LARGEST_SIDE = 0xffff;
/** Clients send their window's size first. Waiting for it lets a program draw its first screen right. */
const SIZE_WAIT_MS = 250;

export interface Exec {
  readonly hasTerminal: boolean;
  /** Aborts when the caller goes away. */
  readonly gone: AbortSignal;
  start(terminal: WindowSize | undefined): Promise<RunningCommand>;
}

/** Runs a command, and carries its streams and its exit code over the channel. It does not outlive the channel. */
export async function relayExec(channel: Channel, { hasTerminal, gone, start }: Exec): Promise<void> {
  const first = channel.receive();
  // A bad first frame is met again, and reported, by `feed`.
  const firstSize = first.then(sizeIn).catch(() => undefined);
  const size = hasTerminal ? ((await Promise.race([firstSize, delay(SIZE_WAIT_MS)])) ?? USUAL_SIZE) : undefined;
  gone.throwIfAborted();
  const command = await start(size);
  // A command need not read its input.
  command.stdin.on('error', () => {});
  let hasExited = false;
  const output = async (): Promise<void> => {
    const [code] = await Promise.all([
      command.exited,
      forward(command.stdout, 'stdout', channel),
      forward(command.stderr, 'stderr', channel),
    ]);
    hasExited = true;
    await channel.send({ exited: true, result: { exit_code: code } } satisfies ExecOutputFrame);
  };
  try {
    await Promise.race([output(), feed(command, first, channel), whenAborted(gone)]);
  } finally {
    if (!hasExited) command.kill();
  }
}

async function forward(output: Readable, name: 'stdout' | 'stderr', channel: Channel): Promise<void> {
  for await (const chunk of output) await channel.send({ [name]: { data: Buffer.from(chunk).toString('base64') } });
  await channel.send({ [name]: { close: true } });
}

/** Resolves when the channel is closed. */
async function feed(command: RunningCommand, first: Promise<JsonFields | undefined>, channel: Channel): Promise<void> {
  for (let frame = await first; frame; frame = await channel.receive()) {
    const [size, stdin] = [sizeIn(frame), frame.object('stdin')];
    if (size) command.resize(size);
    if (!stdin || !command.stdin.writable) continue;
    await write(command.stdin, stdin.bytes('data'));
    if (stdin.read('close', bool)) command.stdin.end();
  }
}

function sizeIn(frame: JsonFields | undefined): WindowSize | undefined {
  const size = frame?.object('tty_size');
  const [rows, columns] = ['height', 'width'].map((side) => Math.min(size?.read(side, natural) ?? 0, LARGEST_SIDE));
  return rows && columns ? { rows, columns } : undefined;
}

const write = (input: Writable, data: Buffer): Promise<void> =>
  new Promise((resolve) => (data.length > 0 ? input.write(data, () => resolve()) : resolve()));

const whenAborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
