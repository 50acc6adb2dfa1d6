import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { until } from '../support/until.ts';
import { childOf, type Machine } from './machine.ts';

/** One agent after another, in the foreground as under a service manager. */
export class Agent {
  readonly #machine: Machine;
  readonly #env: Record<string, string>;
  readonly #logFile: string;
  #process: ChildProcess;
  #closed: Promise<unknown>;
  /** What the latest one has printed. The log in its home is no use on a full disk. */
  said = '';

  constructor(machine: Machine, folder: string, env: Record<string, string>) {
    this.#machine = machine;
    this.#env = { ...env, PATH: process.env.PATH, CLOCK_OFFSET_FILE: join(folder, 'clock-offset') };
    this.#logFile = join(folder, 'agent.log');
    this.setClock(0);
  }

  get isRunning() {
    return this.#process.exitCode === null && this.#process.signalCode === null;
  }

  get hasBeenReady() {
    return this.said.includes(' is ready at ');
  }

  start() {
    const node = [process.execPath, '--require', resolve('test/chaos/stepped-clock.cjs')];
    const [file, ...args] = [...this.#machine.under, ...node, resolve('bin/run.js'), 'agent'];
    this.said = '';
    this.#process = spawn(file, args, { env: this.#env, stdio: ['ignore', 'ignore', 'pipe'] });
    this.#closed = once(this.#process, 'close');
    this.#process.stderr.on('data', (text) => {
      this.said += text;
      appendFileSync(this.#logFile, text);
    });
  }

  /** False if it ends instead. */
  async becomesReady() {
    await until('the agent to start', () => this.hasBeenReady || !this.isRunning);
    if (!this.isRunning) await this.#closed;
    return this.isRunning;
  }

  /** False if it had ended by itself. */
  async kill() {
    await until('the agent to exist', () => !this.isRunning || childOf(this.#process));
    const pid = this.isRunning && childOf(this.#process);
    if (pid) process.kill(pid, 'SIGKILL');
    await this.#closed;
    return this.#process.signalCode === 'SIGKILL';
  }

  setClock(offsetSeconds: number) {
    const file = this.#env.CLOCK_OFFSET_FILE;
    writeFileSync(`${file}.new`, String(offsetSeconds));
    renameSync(`${file}.new`, file);
  }
}
