import { randomBytes } from 'node:crypto';
import { chmodSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { holdFolder } from '../confined.ts';
import { makePrivateFolder } from '../folders.ts';
import { type ShortPath, shortPathTo } from '../identity/short-paths.ts';
import type { TaskApiListener } from '../server-link.ts';
import { hookFailed } from '../task/events.ts';
import { driverNamed } from '../task/launch.ts';
import { controllerWithin, whenAborted } from '../waiting.ts';
import type { TaskContext, TaskHook } from './hook.ts';

const SOCKET_NAME = 'api.sock';

/** The task's user may be anyone. Every request needs a token. */
const OPEN_TO_ALL = 0o666;

/** Serves the API on a socket in the task's secrets folder. Most tasks never use it, so a failure holds none back. */
export function taskApiHook(): TaskHook {
  let run: AbortController | undefined;
  async function ensureOpen(context: TaskContext): Promise<void> {
    if (run?.signal.aborted === false || context.lifetime.aborted) return;
    run = controllerWithin(context.lifetime);
    await serve(context, run.signal).catch((error) =>
      context.emit(hookFailed(`The task API is not available: ${messageOf(error)}`)),
    );
  }
  return {
    name: 'task API',
    prestart: ensureOpen,
    supplies: (context) => ({ environment: { NOMAD_UNIX_ADDR: `unix://${pathSeenByTask(context).path}` } }),
    // These two are for a task that is taken over, to run on or to be stopped.
    poststart: ensureOpen,
    prekill: ensureOpen,
    exited(context) {
      run?.abort();
      pathSeenByTask(context).remove();
    },
  };
}

const pathSeenByTask = ({ machine, task, taskFolders }: TaskContext): ShortPath =>
  shortPathTo(driverNamed(machine, task.Driver).foldersSeenByTask(taskFolders).secrets, SOCKET_NAME);

async function serve(context: TaskContext, over: AbortSignal): Promise<void> {
  const { log } = context.machine;
  const [listener, seen] = [await openSocket(context), pathSeenByTask(context)];
  whenAborted(over)
    .then(() => Promise.all([listener.close(), seen.remove()]))
    .catch((error) => log.warn(`Cannot close the API socket of task "${context.task.Name}": ${messageOf(error)}`));
  seen.make();
}

/**
 * The socket is made where the task cannot swap a link in for it, and then moved into place.
 * Its first name is never used again, since closing a socket removes whatever has that name.
 */
async function openSocket({ server, recordsFolder, folders, taskFolders }: TaskContext): Promise<TaskApiListener> {
  makePrivateFolder(recordsFolder);
  const workshop = holdFolder(recordsFolder, []);
  const draft = shortPathTo(workshop.path, `${randomBytes(8).toString('hex')}.sock`);
  let listener: TaskApiListener | undefined;
  try {
    draft.make();
    listener = await server.serveTaskApi(draft.path);
    const made = join(workshop.path, basename(draft.path));
    chmodSync(made, OPEN_TO_ALL);
    moveInto(folders.root, [basename(taskFolders.root), basename(taskFolders.secrets)], made);
    return listener;
  } catch (error) {
    await listener?.close();
    throw error;
  } finally {
    draft.remove();
    workshop.close();
  }
}

function moveInto(root: string, names: readonly string[], socket: string): void {
  const folder = holdFolder(root, names);
  try {
    renameSync(socket, join(folder.path, SOCKET_NAME));
  } finally {
    folder.close();
  }
}
