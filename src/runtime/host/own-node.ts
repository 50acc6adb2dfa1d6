// The Node.js that runs the agent, as files that a container or a sandbox can be given. So no image has to hold one.

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import { promisify } from 'node:util';
import type { StringMap } from '../../model/record.ts';
import { thisPlatform } from '../../system/platform/this-platform.ts';
import type { Mount } from '../drivers/driver.ts';

export interface OwnNode {
  readonly program: string;
  /** The program and all that it loads, each read-only at its own path. */
  readonly mounts: readonly Mount[];
  /** What finds its libraries in a file system that has nothing else. */
  readonly environment: StringMap;
}

/** Before glibc 2.34, these are loaded at the first look-up of a name. */
const RESOLVER_LIBRARIES = ['libnss_files.so.2', 'libnss_dns.so.2', 'libresolv.so.2'];
/** Debian's build keeps parts of the standard library here. */
const PACKAGED_MODULES = '/usr/share/nodejs';

/** Why a Linux container cannot run it, if it cannot. */
export const obstacleToOwnNode = (): string | undefined =>
  thisPlatform().isLinux ? undefined : `this machine's Node.js is for ${process.platform}, and not for Linux`;

export const readOnlyMount = (hostPath: string, taskPath = hostPath): Mount => ({
  hostPath,
  taskPath,
  isReadOnly: true,
  propagation: 'private',
});

let found: OwnNode | undefined;

export async function ownNode(): Promise<OwnNode> {
  found ??= withLibraries(await librariesOf(process.execPath));
  return found;
}

/** A fresh process is asked, since the agent has loaded native modules that others do not need. */
async function librariesOf(program: string): Promise<string[]> {
  const question = 'process.report.getReport().sharedObjects.join("\\n")';
  const env = { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH };
  const { stdout } = await promisify(execFile)(program, ['-p', question], { env });
  return stdout.split('\n').flatMap((path) => (path.startsWith('/') ? normalize(path) : []));
}

function withLibraries(libraries: readonly string[]): OwnNode {
  const folders = [...new Set(libraries.map((path) => dirname(path)))];
  const resolvers = folders.flatMap((folder) => RESOLVER_LIBRARIES.map((name) => join(folder, name)));
  const paths = new Set([process.execPath, ...libraries, ...resolvers, PACKAGED_MODULES].filter(existsSync));
  return {
    program: process.execPath,
    mounts: [...paths].map((path) => readOnlyMount(path)),
    environment: { LD_LIBRARY_PATH: folders.join(':') },
  };
}
