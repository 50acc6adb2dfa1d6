/** What kind of failure it is. Only the edges turn this into an HTTP status or an exit code. */
export type ErrorCode =
  | 'invalid'
  | 'not-found'
  | 'ambiguous'
  | 'conflict'
  | 'forbidden'
  | 'too-large'
  | 'unsupported'
  | 'unavailable'
  | 'failed';

export interface UserErrorOptions {
  readonly code: ErrorCode;
  /** The cause, in words. May run to several lines. */
  readonly why?: string;
  /** What to do about it, ideally a command. */
  readonly next?: string;
  readonly cause?: unknown;
}

/** An expected failure, shown without a stack trace. Any other exception is a bug. */
export class UserError extends Error {
  override readonly name = 'UserError';
  readonly code: ErrorCode;
  readonly why: string | undefined;
  readonly next: string | undefined;

  constructor(message: string, { code, why, next, cause }: UserErrorOptions) {
    super(message, { cause });
    this.code = code;
    this.why = why;
    this.next = next;
  }

  /** What failed, why, and what to do, each on a line of its own. */
  get fullText(): string {
    return [this.message, this.why, this.next].filter(Boolean).join('\n');
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system or SQLite error, such as `ENOENT`. */
export const systemCodeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;

/** What a system's error says, without the call and the path that it ends in. */
export const messageWithoutPath = (error: unknown): string => messageOf(error).replace(/, \w+ '.*$/s, '');
