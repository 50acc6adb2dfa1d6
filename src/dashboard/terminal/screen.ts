import { Controller, type Host, type Setting } from '../controller.ts';
import { frameOf, isTooSmall } from '../frame.ts';
import { rendered } from './app.tsx';
import { Canvas } from './canvas.ts';
import { Keyboard } from './keyboard.ts';

/** Joins a controller to this process's terminal. */
class Screen implements Host {
  readonly quit: Host['quit'];
  readonly #canvas = new Canvas(process.stdout);
  readonly #keyboard = new Keyboard(process.stdin, (input) => this.#controller.take(input));
  readonly #controller: Controller;
  #holdsTerminal = false;
  #painting: NodeJS.Immediate | undefined;
  #cancelTick: (() => void) | undefined;

  constructor(setting: Setting, quit: Host['quit']) {
    this.quit = quit;
    this.#controller = new Controller(setting, this);
    this.#controller.follow(setting.first);
    process.stdout.on('resize', this.#resized);
    process.on('exit', this.#giveBack).on('uncaughtExceptionMonitor', this.#giveBack);
    // Once the terminal has hung up, reading it and restoring it both fail.
    for (const stream of [process.stdin, process.stdout]) stream.prependListener('error', () => quit());
    this.#takeOver();
  }

  get isHidden(): boolean {
    return isTooSmall(this.#canvas.size);
  }

  redraw(): void {
    this.#painting ??= setImmediate(() => {
      this.#painting = undefined;
      try {
        if (this.#holdsTerminal) this.#paint();
      } catch (bug) {
        this.quit(bug);
      }
    });
  }

  async lendTerminal<Result>(borrower: () => Promise<Result>): Promise<Result> {
    this.#giveBack();
    try {
      return await borrower();
    } finally {
      if (!this.#controller.signal.aborted) this.#takeOver();
    }
  }

  readonly suspend = (): void => {
    this.#giveBack();
    // The whole job stops here, as the terminal would have stopped it, and goes on after `fg`.
    process.kill(0, 'SIGTSTP');
    this.#takeOver();
    // A stopped job is not told of a resize.
    process.kill(process.pid, 'SIGWINCH');
  };

  close(): void {
    this.#controller.close();
    this.#giveBack();
    process.stdout.off('resize', this.#resized);
    process.off('exit', this.#giveBack).off('uncaughtExceptionMonitor', this.#giveBack);
  }

  #takeOver(): void {
    this.#holdsTerminal = true;
    process.on('SIGTSTP', this.suspend);
    this.#keyboard.open();
    this.#canvas.open();
    this.redraw();
  }

  readonly #giveBack = (): void => {
    if (!this.#holdsTerminal) return;
    this.#holdsTerminal = false;
    process.off('SIGTSTP', this.suspend);
    this.#cancelTick?.();
    this.#canvas.close();
    this.#keyboard.close();
  };

  readonly #resized = (): void => {
    this.#canvas.forget();
    this.redraw();
  };

  #paint(): void {
    const frame = frameOf(this.#controller, this.#canvas.size);
    this.#canvas.paint(rendered(frame), frame.cursor);
    this.#cancelTick?.();
    if (frame.redrawAt < Infinity) this.#cancelTick = this.#controller.clock.at(frame.redrawAt, () => this.redraw());
  }
}

/** Takes over the terminal until the person quits or `signal` aborts. The terminal is back before a bug is shown on it. */
export async function showOnScreen(setting: Setting, signal: AbortSignal): Promise<void> {
  let screen: Screen | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      signal.addEventListener('abort', () => resolve());
      screen = new Screen(setting, (bug) => (bug === undefined ? resolve() : reject(bug)));
    });
  } finally {
    screen?.close();
  }
}
