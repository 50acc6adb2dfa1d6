import { type ErrorCode, UserError } from '../../base/errors.ts';

/** Undefined if the reading fails in that one way. */
export async function unless<Value>(code: ErrorCode, reading: Promise<Value>): Promise<Value | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof UserError && error.code === code) return undefined;
    throw error;
  }
}

export const isForbidden = (error: unknown): error is UserError =>
  error instanceof UserError && error.code === 'forbidden';

/** Undefined after any expected failure. For what only adds to a message, and must not turn that into another. */
export async function ifAvailable<Value>(reading: Promise<Value>): Promise<Value | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
