import { chownSync, statSync } from 'node:fs';
import { namesIn } from '../../files.ts';
import { MAY_PASS, MAY_WRITE, modeAllows, ownerOf } from '../../task/user.ts';
import type { Launch, Run } from '../driver.ts';

/**
 * Nomad lets a task into any volume with `dac_override`, which here would open all of the host's /etc to it too.
 * So an empty folder of root's is given to the first user that is to write it. What holds data is never changed.
 */
export function openVolumes({ task, mounts }: Launch, run: Run): void {
  const user = ownerOf(task);
  if (!user) return;
  for (const { hostPath, taskPath, isReadOnly } of mounts) {
    const found = statSync(hostPath);
    if (!found.isDirectory() || modeAllows(found, user, isReadOnly ? MAY_PASS : MAY_PASS | MAY_WRITE)) continue;
    if (!isReadOnly && found.uid === 0 && isUnused(hostPath) && changedOwner(hostPath, user.uid, found.gid)) {
      run.announce(`Gave the empty volume ${hostPath} to user "${user.name}", so that the task can write ${taskPath}`);
    } else {
      const facts = `${hostPath} belongs to user ${found.uid} and has mode ${(found.mode & 0o777).toString(8)}`;
      const next = "Change that folder's owner or mode, or the task's user";
      run.announce(`User "${user.name}" may not ${isReadOnly ? 'read' : 'write'} ${taskPath}: ${facts}. ${next}`);
    }
  }
}

/** A new file system has that one folder. */
const isUnused = (folder: string): boolean => namesIn(folder).every((name) => name === 'lost+found');

/** Some file systems, such as NFS, refuse even root. */
function changedOwner(path: string, uid: number, gid: number): boolean {
  try {
    chownSync(path, uid, gid);
    return true;
  } catch {
    return false;
  }
}
