import { writeFile } from 'node:fs/promises';
import { messageOf, systemCodeOf, UserError } from '../../base/errors.ts';

/** Never writes over a file. `command` is the one that takes another name, such as `job init`. */
export const writeNewFile = (path: string, text: string, command: string): Promise<void> =>
  writeFile(path, text, { flag: 'wx' }).catch((cause: unknown) => {
    throw systemCodeOf(cause) === 'EEXIST'
      ? new UserError(`${path} already exists, and was left as it is.`, {
          code: 'conflict',
          next: `Name another file: nomadish ${command} FILE`,
        })
      : new UserError(`Cannot write ${path}.`, { code: 'failed', why: messageOf(cause), cause });
  });
