import { createHash } from 'node:crypto';
import { join } from 'node:path';

/** Where the local cluster keeps everything. The CLI and the agent both work it out from the one folder. */
export interface Home {
  readonly folder: string;
  /** Read at every start, if it exists. */
  readonly configFile: string;
  /** Open to other users, since a task may run as one. */
  readonly allocationsFolder: string;
  /** Open likewise. It holds what `volume create` makes. */
  readonly volumesFolder: string;
  /** The owner's alone. It holds the rest. */
  readonly privateFolder: string;
  readonly databaseFile: string;
  readonly keysFolder: string;
  /** Takes room that the database can have when the disk is full. */
  readonly reserveFile: string;
  readonly lockFile: string;
  readonly logFile: string;
  /** What `logFile` held when it was last full. */
  readonly olderLogFile: string;
  /** Exists from `cluster down` until the next start. */
  readonly downMarker: string;
  /** Exists if the database is a rehearsal's, and says of what. */
  readonly rehearsalNote: string;
  /** The version of the agent that started last. */
  readonly versionNote: string;
  /** Exists from when an agent makes way for a newer one until that has started. */
  readonly successorNote: string;
  readonly socket: string;
}

/** macOS allows 104 bytes with the final zero, Linux a few more. */
export const LONGEST_SOCKET_PATH_BYTES = 103;

/** `folder` must be absolute and free of links, so that every way to spell it leads to the same socket. */
export function homeAt(folder: string, userId: number): Home {
  const privateFolder = join(folder, 'private');
  const socket = join(privateFolder, 'agent.sock');
  const shortSocket = (): string =>
    `/tmp/nomadish-${userId}/${createHash('sha256').update(folder).digest('hex').slice(0, 24)}.sock`;
  return {
    folder,
    configFile: join(folder, 'agent.hcl'),
    allocationsFolder: join(folder, 'allocations'),
    volumesFolder: join(folder, 'volumes'),
    privateFolder,
    databaseFile: join(privateFolder, 'state.db'),
    keysFolder: join(privateFolder, 'keys'),
    reserveFile: join(privateFolder, 'reserve'),
    lockFile: join(privateFolder, 'agent.lock'),
    logFile: join(privateFolder, 'agent.log'),
    olderLogFile: join(privateFolder, 'agent.log.1'),
    downMarker: join(privateFolder, 'down'),
    rehearsalNote: join(privateFolder, 'rehearsal'),
    versionNote: join(privateFolder, 'agent.version'),
    successorNote: join(privateFolder, 'successor.json'),
    socket: Buffer.byteLength(socket) <= LONGEST_SOCKET_PATH_BYTES ? socket : shortSocket(),
  };
}
