import { Writable } from 'node:stream';
import { forTerminal } from '../render/terminal.ts';
import { sizeOf } from './hooks.ts';

/** The alternate screen, without a cursor, and with lines that are too long cut instead of wrapped. */
const TAKE_OVER = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const GIVE_BACK = '\x1b[?7h\x1b[?25h\x1b[?1049l';

/**
 * Stands between Ink and the terminal: each write is a whole frame, of which it draws the lines that changed.
 * Ink's own drawing is relative to the cursor, so a resize garbles it, and a full frame makes it clear the scrollback.
 */
export class Canvas extends Writable {
  readonly #terminal: NodeJS.WriteStream;
  #frame: readonly string[] = [];
  #isOpen = true;

  constructor(terminal: NodeJS.WriteStream) {
    super({ decodeStrings: false });
    this.#terminal = terminal;
    terminal.write(TAKE_OVER);
    terminal.on('resize', this.#resized);
    process.once('exit', this.close);
  }

  get columns(): number {
    return sizeOf(this.#terminal).columns;
  }

  get rows(): number {
    return sizeOf(this.#terminal).rows;
  }

  override _write(frame: string, _encoding: string, done: () => void): void {
    if (frame) this.#draw(forTerminal(frame).split('\n'), this.#frame);
    done();
  }

  /** Gives the terminal back as it was. */
  readonly close = (): void => {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#terminal.off('resize', this.#resized);
    process.off('exit', this.close);
    this.#terminal.write(GIVE_BACK);
  };

  readonly #resized = (): void => {
    this.#draw(this.#frame, []);
    this.emit('resize');
  };

  #draw(lines: readonly string[], drawn: readonly string[]): void {
    if (!this.#isOpen) return;
    const changes = Array.from({ length: this.rows }, (_, row) =>
      lines[row] === drawn[row] && drawn.length > 0 ? '' : `\x1b[${row + 1};1H\x1b[2K${lines[row] ?? ''}`,
    ).join('');
    this.#frame = lines;
    if (changes) this.#terminal.write(changes);
  }
}
