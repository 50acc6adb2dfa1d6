import { execFileSync } from 'node:child_process';

const NOBODY = 65534;

/** Does something that file modes must be able to forbid. As root, it is done as a user who is given `folder`. */
export async function withoutRoot(folder: string, action: () => Promise<unknown>) {
  if (process.geteuid() !== 0) return action();
  execFileSync('chown', ['-R', String(NOBODY), folder]);
  process.seteuid(NOBODY);
  return action().finally(() => process.seteuid(0));
}
