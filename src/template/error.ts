/** A fault in a template's text, or in running it. `message` does not repeat the place. Both count from 1. */
export class TemplateError extends Error {
  override readonly name = 'TemplateError';
  readonly line: number;
  readonly column: number;

  constructor(message: string, text: string, offset: number) {
    super(message);
    const lines = text.slice(0, offset).split('\n');
    this.line = lines.length;
    this.column = (lines.at(-1)?.length ?? 0) + 1;
  }
}

/** Thrown where the place is not known, as by a function. The evaluator makes a `TemplateError` of it. */
export class Fault extends Error {}

export function fail(message: string): never {
  throw new Fault(message);
}
