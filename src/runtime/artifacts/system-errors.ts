import { messageWithoutPath, systemCodeOf } from '../../base/errors.ts';

/** The system's error names a path that the operator has never seen, so `what` is said in its place. */
export async function failingAs(what: string, work: Promise<void>): Promise<void> {
  try {
    await work;
  } catch (error) {
    if (!systemCodeOf(error)) throw error;
    throw new Error(`${what}: ${messageWithoutPath(error)}`);
  }
}
