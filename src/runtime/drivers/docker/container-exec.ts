import type { Socket } from 'node:net';
import { PassThrough, Writable } from 'node:stream';
import type { Clock } from '../../../base/clock.ts';
import { messageOf, UserError } from '../../../base/errors.ts';
import { MILLISECOND, type Nanos, SECOND } from '../../../base/time.ts';
import { thisPlatform } from '../../../system/platform/this-platform.ts';
import { sleep, whenAborted } from '../../waiting.ts';
import type { ExecRequest, ExecSession, TerminalSize } from '../driver.ts';
import { type Engine, isRefusal } from './engine.ts';
import { frames } from './log-frames.ts';

const END_OF_TRANSMISSION = '\x04';
const KILLED = 137;
const FIRST_LOOK_DELAY: Nanos = 5 * MILLISECOND;
const LONGEST_LOOK_DELAY: Nanos = SECOND;

interface ExecPlace {
  readonly engine: Engine;
  readonly clock: Clock;
  readonly containerPath: string;
  readonly released: AbortSignal;
}

interface ExecState {
  readonly ContainerID: string;
  readonly Running: boolean;
  readonly ExitCode: number | null;
  /** As the engine's machine numbers it. Zero until it has started. */
  readonly Pid: number;
}

/** The command has the container's user, environment and working folder. */
export async function execInContainer(place: ExecPlace, { command, terminal }: ExecRequest): Promise<ExecSession> {
  const { engine, containerPath, released: signal } = place;
  const settings = { Tty: Boolean(terminal), ...(terminal && { ConsoleSize: [terminal.rows, terminal.columns] }) };
  const body = { ...settings, Cmd: command, AttachStdin: true, AttachStdout: true, AttachStderr: true };
  try {
    const { Id } = await engine.call<{ Id: string }>('POST', `${containerPath}/exec`, { body, signal });
    const socket = await engine.attach(`/exec/${Id}/start`, { body: settings, signal });
    return new ContainerExec(place, `/exec/${Id}`, socket, terminal);
  } catch (error) {
    throw new UserError('Cannot run the command in the container.', { code: 'unavailable', why: messageOf(error) });
  }
}

class ContainerExec implements ExecSession {
  readonly stdin: Writable;
  readonly stdout = new PassThrough();
  readonly stderr = new PassThrough();
  readonly exited: Promise<number>;
  readonly #place: ExecPlace;
  readonly #path: string;
  readonly #killed = new AbortController();
  #resizing: Promise<unknown> = Promise.resolve();

  constructor(place: ExecPlace, path: string, socket: Socket, terminal: TerminalSize | undefined) {
    this.#place = place;
    this.#path = path;
    // Older engines cannot be told the size beforehand.
    if (terminal) this.resize(terminal);
    this.stdin = new Writable({
      // What is typed after a resize finds the new size. What is typed after the command has ended is dropped.
      write: (chunk, _, done) => void this.#resizing.then(() => socket.write(chunk, () => done())),
      final(done) {
        // The engine would take a terminal's closed input for a hang-up, and drop the rest of its output.
        if (terminal) socket.write(END_OF_TRANSMISSION);
        else socket.end();
        done();
      },
    });
    this.exited = this.#seeThrough(socket, Boolean(terminal));
    this.exited.catch(() => {});
  }

  resize({ rows, columns }: TerminalSize): void {
    const { engine, released: signal } = this.#place;
    const query = { h: String(rows), w: String(columns) };
    // It is refused if the command has ended, or has no terminal.
    this.#resizing = this.#resizing
      .then(() => engine.call('POST', `${this.#path}/resize`, { query, signal }))
      .catch(() => {});
  }

  kill(): void {
    this.#killed.abort();
  }

  async #seeThrough(socket: Socket, hasTerminal: boolean): Promise<number> {
    const over = new AbortController();
    const { signal: killed } = this.#killed;
    try {
      await Promise.race([
        this.#relay(socket, hasTerminal).catch(() => {}),
        whenAborted(killed, over.signal),
        whenAborted(this.#place.released, over.signal),
      ]);
      const hasEnded = ({ Running, ExitCode }: ExecState): boolean => !Running && ExitCode !== null;
      const state = await this.#lookUntil((each) => hasEnded(each) || (killed.aborted && each.Pid > 0));
      if (!state || hasEnded(state)) return state?.ExitCode ?? KILLED;
      await this.#killProcess(state);
      return KILLED;
    } finally {
      over.abort();
      socket.destroy();
      this.stdout.end();
      this.stderr.end();
    }
  }

  async #relay(socket: Socket, hasTerminal: boolean): Promise<void> {
    const pass = (to: Writable, data: Buffer): Promise<void> =>
      new Promise((resolve) => {
        if (!to.writable || to.write(data, () => resolve())) resolve();
      });
    if (hasTerminal) for await (const chunk of socket) await pass(this.stdout, chunk);
    else for await (const batch of frames(socket)) for (const { stream, data } of batch) await pass(this[stream], data);
  }

  /** The engine has no way to wait for a command, and learns its exit code a moment after its output has ended. */
  async #lookUntil(isSettled: (state: ExecState) => boolean): Promise<ExecState | undefined> {
    const { engine, clock, released: signal } = this.#place;
    for (let delay = FIRST_LOOK_DELAY; ; delay = Math.min(2 * delay, LONGEST_LOOK_DELAY)) {
      try {
        const state = await engine.call<ExecState>('GET', `${this.#path}/json`, { signal });
        if (isSettled(state)) return state;
      } catch (error) {
        // It went with its container.
        if (isRefusal(error, 404)) return undefined;
        throw error;
      }
      await sleep(clock, delay, signal);
    }
  }

  /** Nor has it a way to end one. A process that is in the engine's virtual machine is out of our sight, and stays. */
  async #killProcess({ Pid, ContainerID }: ExecState): Promise<void> {
    if (!thisPlatform().cgroupsOf(Pid).includes(ContainerID)) return;
    try {
      // It leads a process group.
      process.kill(-Pid, 'SIGKILL');
    } catch {
      const inside = thisPlatform().innermostPidOf(Pid);
      if (!inside) return;
      // It is another user's, so it is killed from within.
      const { engine, containerPath, released: signal } = this.#place;
      const body = { Cmd: ['sh', '-c', `kill -KILL -${inside}`] };
      const { Id } = await engine.call<{ Id: string }>('POST', `${containerPath}/exec`, { body, signal });
      await engine.call('POST', `/exec/${Id}/start`, { body: { Detach: true }, signal });
    }
  }
}
