import { UserError } from '../../base/errors.ts';

/** Reads the values of a repeated `-flag KEY=VALUE`. The last for a key wins. */
export const parseAssignments = (flag: string, values: readonly string[]): Record<string, string> =>
  Object.fromEntries(
    values.map((value) => {
      const at = value.indexOf('=');
      if (at < 1) throw new UserError(`-${flag} takes KEY=VALUE, not "${value}".`, { code: 'invalid' });
      return [value.slice(0, at), value.slice(at + 1)];
    }),
  );
