import { stripVTControlCharacters } from 'node:util';
import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { expect, onTestFinished } from 'vitest';
import { BUILT, type CliOptions, cleanEnvironment } from './cli.ts';

export const KEYS = {
  enter: '\r',
  escape: '\x1b',
  interrupt: '\x03',
  up: '\x1b[A',
  down: '\x1b[B',
  pageUp: '\x1b[5~',
  pageDown: '\x1b[6~',
};

export interface TerminalOptions extends Omit<CliOptions, 'input'> {
  columns?: number;
  rows?: number;
}

/** The built CLI in a real pseudo-terminal, with an emulator behind it that knows what a person would see. */
export class TestTerminal {
  /** Every byte that the command wrote, escape sequences included. */
  raw = '';
  /** The exit code, or 128 plus the signal, once all output is on the screen. */
  exited: Promise<number>;
  #process;
  #emulator;
  #hasExited = false;

  constructor(
    args: string[],
    { env, cwd, under = [], program = BUILT, columns = 80, rows = 24 }: TerminalOptions = {},
  ) {
    const [file, ...rest] = [...under, ...program, ...args];
    // Libraries draw nothing live where they find CI set.
    const { CI: _, ...inherited } = cleanEnvironment();
    this.#emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
    this.#process = spawn(file, rest, {
      name: 'xterm-256color',
      cols: columns,
      rows,
      cwd,
      env: { ...inherited, ...env },
    });
    this.#process.onData((data) => {
      this.raw += data;
      this.#emulator.write(data);
    });
    this.exited = new Promise((resolve) =>
      this.#process.onExit(({ exitCode, signal }) => {
        this.#hasExited = true;
        this.#emulator.write('', () => resolve(signal ? 128 + signal : exitCode));
      }),
    );
  }

  /** What is visible now. */
  get screen() {
    const buffer = this.#emulator.buffer.active;
    const lineAt = (row: number) =>
      buffer
        .getLine(buffer.baseY + row)
        ?.translateToString(true, 0, this.#emulator.cols)
        .trimEnd();
    return Array.from({ length: this.#emulator.rows }, (_, row) => lineAt(row))
      .join('\n')
      .trimEnd();
  }

  /** All that was ever written, as plain text with its lines unwrapped. */
  get text() {
    return stripVTControlCharacters(this.raw).replaceAll('\r', '');
  }

  get isOnAlternateScreen() {
    return this.#emulator.buffer.active.type === 'alternate';
  }

  /** Waits until the screen matches. */
  shows = (pattern: RegExp | string) => expect.poll(() => this.screen).toMatch(pattern);

  /** Waits until `text` matches. */
  wrote = (pattern: RegExp | string) => expect.poll(() => this.text).toMatch(pattern);

  type(keys: string) {
    this.#process.write(keys);
  }

  /** Waits for a question, and answers it. */
  async answer(question: RegExp | string, answer: string) {
    await this.wrote(question);
    this.type(answer + KEYS.enter);
  }

  resize(columns: number, rows: number) {
    this.#emulator.resize(columns, rows);
    this.#process.resize(columns, rows);
  }

  kill(signal = 'SIGKILL') {
    if (!this.#hasExited) this.#process.kill(signal);
    return this.exited;
  }
}

/** Starts the CLI on a terminal, such as `inTerminal(['node', 'drain'], cluster.options)`. It ends with the test. */
export function inTerminal(args: string[], options?: TerminalOptions) {
  const terminal = new TestTerminal(args, options);
  onTestFinished(async () => void (await terminal.kill()));
  return terminal;
}
