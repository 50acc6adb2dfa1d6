import { invalidArtifact } from '../../jobspec/artifact-source.ts';
import type { Task } from '../../jobspec/types.ts';
import type { Owner } from '../confined.ts';
import { accountOf, isRoot, ownerOf } from '../task/user.ts';

/** Whom `chown` gives an artifact to. Undefined if it is to stay the agent's. */
export function ownerFor(task: Task): Owner | undefined {
  if (!['docker', 'podman'].includes(task.Driver) || task.User === '') return ownerOf(task);
  // A container's user need not be one of this machine's, if it is given by number.
  const [, uid, gid = uid] = /^(\d+)(?::(\d+))?$/.exec(task.User) ?? [];
  const owner = uid ? { uid: Number(uid), gid: Number(gid) } : accountOf(task.User.replace(/:.*/, ''));
  if (owner.uid === process.geteuid?.()) return undefined;
  if (isRoot()) return owner;
  throw invalidArtifact(`only an agent that runs as root can give files to the user "${task.User}"`);
}
