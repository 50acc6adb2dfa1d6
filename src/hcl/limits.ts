import { type Diagnostic, errorAt, type Range, type SourceFile } from './diagnostic.ts';

/** In characters. */
export const MAX_FILE_LENGTH = 4 * 1024 * 1024;
/** Blocks, brackets and templates inside one another, and the depth of a computed value. */
export const MAX_NESTING = 200;
/** Operations that wait on one another: a chain of operators, or of locals. */
export const MAX_EVALUATION_DEPTH = 500;
/** Work beyond one step for each character of the file. A step is about one expression, or one item of a collection. */
export const MAX_STEPS = 1_000_000;
/** In characters. */
export const MAX_STRING_LENGTH = 16 * 1024 * 1024;
/** Items that one function call may make out of few, as `setproduct` does. */
export const MAX_GENERATED_ITEMS = 100_000;
/** After so many, a file is more likely of another kind than mistyped. */
export const MAX_DIAGNOSTICS = 100;

/** Ends the reading of a file. Unlike other problems, `try` and `can` do not hide it. */
export class LimitError extends Error {
  override readonly name = 'LimitError';
  readonly diagnostic: Diagnostic;

  constructor(range: Range | undefined, summary: string, detail: string) {
    super(summary);
    this.diagnostic = errorAt(range, summary, detail);
  }
}

export const nestedTooDeeply = (range: Range): LimitError =>
  new LimitError(
    range,
    'Nested too deeply',
    `Blocks, expressions and values may be ${MAX_NESTING} levels deep at most.`,
  );

export const chainTooLong = (range: Range): LimitError =>
  new LimitError(
    range,
    'Nested too deeply',
    `A chain of operations or local values may be ${MAX_EVALUATION_DEPTH} long at most.`,
  );

export function checkFileLength({ name, text }: SourceFile): void {
  if (text.length <= MAX_FILE_LENGTH) return;
  const detail = `${name} has ${text.length} characters, and the limit is ${MAX_FILE_LENGTH}.`;
  throw new LimitError(undefined, 'File too large', detail);
}
