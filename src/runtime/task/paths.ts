import { isAbsolute, join, normalize, sep } from 'node:path';
import type { TaskContext } from '../hooks/hook.ts';
import { interpolate } from './interpolate.ts';

type Place = Pick<TaskContext, 'folders' | 'taskFolders' | 'variables'>;

/**
 * Where a path from a job file is on the host. As in Nomad, the folders' variables stand for the host's folders even
 * for a container, and any other path, absolute or not, starts from the task's folder. It may still lead outside.
 */
export function hostPathOf(written: string, { folders, taskFolders, variables }: Place): string {
  const onHost = new Map([
    ...variables(),
    ['NOMAD_ALLOC_DIR', taskFolders.shared],
    ['NOMAD_TASK_DIR', taskFolders.local],
    ['NOMAD_SECRETS_DIR', taskFolders.secrets],
  ]);
  const path = interpolate(written, onHost);
  return isAbsolute(path) && path.startsWith(`${folders.root}${sep}`) ? normalize(path) : join(taskFolders.root, path);
}
