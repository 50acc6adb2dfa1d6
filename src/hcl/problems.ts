import { type Diagnostic, errorAt, type Range } from './diagnostic.ts';
import { LimitError, MAX_DIAGNOSTICS } from './limits.ts';
import { ValueError } from './value-error.ts';

/** Abandons one attribute or block. It is empty when the cause, such as a broken local, has been reported already. */
export class HclError extends Error {
  override readonly name = 'HclError';
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super(diagnostics[0]?.summary);
    this.diagnostics = diagnostics;
  }
}

export const problem = (range: Range | undefined, summary: string, detail: string): HclError =>
  new HclError([errorAt(range, summary, detail)]);

/** Runs `work`, and returns its failure as a value. */
export function attempt<Result>(work: () => Result): Result | HclError {
  try {
    return work();
  } catch (error) {
    if (error instanceof HclError) return error;
    throw error;
  }
}

/** Runs `work`, and gives a value's objection a place and a sentence. */
export function explaining<Result>(work: () => Result, explain: (cause: string) => HclError): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof ValueError ? explain(error.message) : error;
  }
}

/** Gathers the diagnostics of one reading. A problem that a loop meets again and again is listed once. */
export class Problems {
  readonly list: Diagnostic[] = [];
  private readonly seen = new Set<string>();

  add(diagnostic: Diagnostic): void {
    const { range, summary, detail } = diagnostic;
    const key = `${range?.file.name}:${range?.start}:${summary}:${detail}`;
    if (this.seen.has(key)) return;
    if (this.list.length >= MAX_DIAGNOSTICS) {
      throw new LimitError(range, 'Too many problems', `Reading stopped here, after ${MAX_DIAGNOSTICS} problems.`);
    }
    this.seen.add(key);
    this.list.push(diagnostic);
  }

  error(range: Range | undefined, summary: string, detail: string): void {
    this.add(errorAt(range, summary, detail));
  }

  /** The result of `work`, or nothing once its failure is noted. */
  recover<Result>(work: () => Result): Result | undefined {
    const result = attempt(work);
    if (!(result instanceof HclError)) return result;
    for (const diagnostic of result.diagnostics) this.add(diagnostic);
    return undefined;
  }

  /** The result of `work`, or nothing if it ran into a limit. */
  withinLimits<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof LimitError)) throw error;
      this.list.push(error.diagnostic);
      return undefined;
    }
  }
}
