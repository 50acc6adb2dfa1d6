import { StringDecoder } from 'node:string_decoder';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Input, isCharacter, KeyReader } from './keys.ts';

/** If no more has come by then, an escape was the Esc key, and a paste has lost its end. */
const ESCAPE_WAIT_MS = 20;
const PASTE_WAIT_MS = 1000;

/** Hands on the keys of a terminal, one at a time. */
export class Keyboard {
  readonly #terminal: NodeJS.ReadStream;
  readonly #onInput: (input: Input) => void;
  readonly #decoder = new StringDecoder();
  readonly #reader = new KeyReader();
  #waiting: Input[] = [];
  #undecided: NodeJS.Timeout | undefined;

  constructor(terminal: NodeJS.ReadStream, onInput: (input: Input) => void) {
    this.#terminal = terminal;
    this.#onInput = onInput;
  }

  open(): void {
    this.#terminal.setRawMode(true).on('data', this.#received).resume();
  }

  close(): void {
    clearTimeout(this.#undecided);
    this.#waiting.length = 0;
    this.#terminal.off('data', this.#received).pause().setRawMode(false);
  }

  readonly #received = (chunk: Buffer): void => {
    clearTimeout(this.#undecided);
    void this.#handOn([...this.#reader.read(this.#decoder.write(chunk))]);
    if (!this.#reader.isUndecided) return;
    this.#undecided = setTimeout(
      () => this.#handOn([...this.#reader.read('', { isLast: true })]),
      this.#reader.isPasting ? PASTE_WAIT_MS : ESCAPE_WAIT_MS,
    );
  };

  /** What waits for an answer goes on a moment after Enter or Esc. The keys that came along must find that done. */
  async #handOn(inputs: readonly Input[]): Promise<void> {
    const isBusy = this.#waiting.length > 0;
    this.#waiting = this.#waiting.concat(inputs);
    if (isBusy) return;
    for (let [input] = this.#waiting; input; [input] = this.#waiting) {
      this.#onInput(input);
      if ('key' in input && !isCharacter(input.key)) await nextTurn();
      this.#waiting.shift();
    }
  }
}
