import { UserError } from '../../base/errors.ts';
import { isForbidden } from '../../client/api/unless.ts';

/** A token may be allowed a change and not the reading of what comes of it. A bare refusal would say that nothing was done. */
export const refusedAfter =
  (done: string) =>
  (cause: unknown): never => {
    if (!isForbidden(cause)) throw cause;
    throw new UserError(`${done}, but the token may not follow it.`, {
      code: 'forbidden',
      why: cause.message,
      next: 'Use -detach with this token.',
      cause,
    });
  };
