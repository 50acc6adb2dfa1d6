import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { type Input, isCharacter } from '../terminal/keys.ts';

export interface Question {
  readonly label: string;
  readonly initial?: string;
  /** Whole answers. Tab completes to the first that starts with what is typed. */
  readonly completions?: (text: string) => readonly string[];
  /** Called after each edit. A `UserError` that it throws is shown, and holds Enter back. */
  readonly onChange?: (text: string) => void;
}

/** One line of text being typed, with the keys of a shell. */
export class Prompt {
  /** The text on each side of the cursor. */
  before: string;
  after = '';
  readonly question: Question;
  readonly #answer: (text: string | undefined) => void;
  #checked: { readonly text: string; readonly problem?: UserError };

  constructor(question: Question, answer: (text: string | undefined) => void) {
    this.question = question;
    this.before = question.initial ?? '';
    this.#checked = { text: this.before };
    this.#answer = answer;
  }

  get text(): string {
    return this.before + this.after;
  }

  get completions(): string[] {
    return (this.question.completions?.(this.text) ?? []).filter((answer) => answer.startsWith(this.text));
  }

  /** Tells the asker of the text if it has changed. Done on demand, so that a burst of keys costs one call. */
  check(): UserError | undefined {
    const { text } = this;
    if (text === this.#checked.text) return this.#checked.problem;
    this.#checked = { text };
    try {
      this.question.onChange?.(text);
    } catch (problem) {
      if (!(problem instanceof UserError)) throw problem;
      this.#checked = { text, problem };
    }
    return this.#checked.problem;
  }

  take(input: Input): void {
    if ('pasted' in input) this.before += printable(input.pasted.trim());
    else if (isCharacter(input.key)) this.before += printable(input.key);
    else this.#edit(input.key);
  }

  #edit(key: string): void {
    const [last = ''] = /.$/u.exec(this.before) ?? [];
    const [next = ''] = this.after;
    const { before, after, text } = this;
    const become = (left: string, right = after): void => {
      [this.before, this.after] = [left, right];
    };
    if (key === 'enter' && !this.check()) this.#answer(text);
    else if (key === 'esc' || key === 'ctrl+c') this.#answer(undefined);
    else if (key === 'tab' || (key === 'right' && !after)) become(this.completions[0] ?? text, '');
    else if (key === 'backspace') become(before.slice(0, before.length - last.length));
    else if (key === 'delete') become(before, after.slice(next.length));
    else if (key === 'left') become(before.slice(0, before.length - last.length), last + after);
    else if (key === 'right') become(before + next, after.slice(next.length));
    else if (key === 'home' || key === 'ctrl+a') become('', text);
    else if (key === 'end' || key === 'ctrl+e') become(text, '');
    else if (key === 'ctrl+u') become('');
    else if (key === 'ctrl+k') become(before, '');
    else if (key === 'ctrl+w') become(before.trimEnd().replace(/\S+$/, ''));
  }
}
