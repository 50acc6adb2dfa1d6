import { spawnSync } from 'node:child_process';

export const succeeds = (program: string, ...args: string[]) => spawnSync(program, args).status === 0;

/** Why no sandbox can be made here, if none can. */
export const noSandbox =
  !succeeds('bwrap', '--unshare-pid', '--bind', '/', '/', '--proc', '/proc', 'true') && 'bubblewrap does not work here';
