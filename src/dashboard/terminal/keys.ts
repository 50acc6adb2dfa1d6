/** A character, or the name of another key: `enter`, `esc`, `up`, `pageDown`, `ctrl+d`. */
export type Key = string;

/** Pasted text is for prompts alone: it must never be taken for commands. */
export type Input = { readonly key: Key } | { readonly pasted: string };

const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';

const NAMES: Readonly<Record<string, Key>> = {
  '\r': 'enter',
  '\n': 'enter',
  '\t': 'tab',
  '\b': 'backspace',
  '\x7f': 'backspace',
  '\x1b': 'esc',
};

/** By what follows `ESC [` or `ESC O`. */
const SEQUENCES: Readonly<Record<string, Key>> = {
  A: 'up',
  B: 'down',
  C: 'right',
  D: 'left',
  H: 'home',
  F: 'end',
  '1~': 'home',
  '7~': 'home',
  '4~': 'end',
  '8~': 'end',
  '3~': 'delete',
  '5~': 'pageUp',
  '6~': 'pageDown',
};

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: keys are made of them.
const FIRST_KEY = /^(?:\x1b(?:\[[0-?]*[ -/]*[@-~]|O[A-DFHP-S])|\r\n|.)/su;
const UNFINISHED = /^\x1b(?:\[[0-?]*|O)?$/;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: as above.

/** Splits what a terminal sends into keys. Ink's reader would take all that arrives together for one key. */
export class KeyReader {
  #unread = '';

  /** Whether the input so far ends in what may be Esc, or may be the start of another key. */
  get isUndecided(): boolean {
    return this.#unread !== '';
  }

  *read(chunk: string, { isLast = false } = {}): Generator<Input> {
    this.#unread += chunk;
    while (this.#unread) {
      if (this.#unread.startsWith(PASTE_START)) {
        if (!isLast && !this.#unread.includes(PASTE_END)) return;
        const [pasted = '', ...rest] = this.#unread.slice(PASTE_START.length).split(PASTE_END);
        this.#unread = rest.join(PASTE_END);
        yield { pasted };
        continue;
      }
      if (!isLast && UNFINISHED.test(this.#unread)) return;
      const [sent = ''] = FIRST_KEY.exec(this.#unread) ?? [];
      this.#unread = this.#unread.slice(sent.length);
      const key = keyOf(sent);
      if (key) yield { key };
    }
  }

  get isPasting(): boolean {
    return this.#unread.startsWith(PASTE_START);
  }
}

function keyOf(sent: string): Key | undefined {
  if (sent.startsWith('\x1b') && sent.length > 1) return SEQUENCES[sent.slice(2)];
  const code = sent.charCodeAt(0);
  return NAMES[sent.charAt(0)] ?? (code < 0x20 ? `ctrl+${String.fromCharCode(code + 0x60)}` : sent);
}

export const isCharacter = (key: Key): boolean => [...key].length === 1;

const SHOWN: Readonly<Record<Key, string>> = {
  up: '↑',
  down: '↓',
  left: '←',
  right: '→',
  pageUp: 'PgUp',
  pageDown: 'PgDn',
  ' ': 'Space',
};

/** As it is written on a keyboard: `Ctrl+D`. */
export const formatKey = (key: Key): string =>
  SHOWN[key] ?? (isCharacter(key) ? key : key.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()));
