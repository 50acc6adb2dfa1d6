// The built-in proxy as a task of the `exec` driver, or of the `docker` driver.

import { posix } from 'node:path';
import type { StringMap } from '../../model/record.ts';
import { FOLDERS_IN_CONTAINER } from '../drivers/docker/mounts.ts';
import type { Launch } from '../drivers/driver.ts';
import { isOfSystem } from '../drivers/exec/view.ts';
import { type OwnNode, readOnlyMount } from '../host/own-node.ts';
import { HOLDER_IMAGE } from '../network/holder-image.ts';
import { PROXY_NODE_FLAGS } from '../proxy/node-flags.ts';
import { NOBODY } from '../task/user.ts';
import { PLAN_FILE } from './plan-file.ts';

/** Any other might tell Node.js or its libraries to load something, as `NODE_OPTIONS` and `LD_PRELOAD` do. */
const HARMLESS_VARIABLES = /^(NOMAD_.*|TZ)$/;
const SCRIPT_IN_TASK = '/proxy.cjs';
const PATH = '/usr/bin:/bin';
/** The rest of a task's memory is for Node.js itself, and for buffers. */
const HEAP_SHARE = 0.5;
const SMALLEST_HEAP_MB = 16;

export interface ProxyProgram {
  readonly node: OwnNode;
  readonly script: string;
}

/** The sandbox has the system's folders already. */
export const inSandbox = (launch: Launch, { node, script }: ProxyProgram): Launch => ({
  ...launch,
  task: { ...launch.task, Driver: 'exec', Env: null },
  config: { command: node.program, args: argumentsFor(launch) },
  environment: { ...harmless(launch.environment), PATH },
  mounts: [
    ...launch.mounts,
    ...node.mounts.filter(({ hostPath }) => !isOfSystem(hostPath)),
    readOnlyMount(script, SCRIPT_IN_TASK),
  ],
});

export const inContainer = (launch: Launch, { node, script }: ProxyProgram): Launch => ({
  ...launch,
  task: { ...launch.task, Driver: 'docker', User: `${NOBODY.uid}:${NOBODY.gid}` },
  config: {
    image: HOLDER_IMAGE,
    command: node.program,
    args: argumentsFor(launch),
    readonly_rootfs: true,
    cap_drop: ['all'],
    security_opt: ['no-new-privileges'],
    ...(!launch.network && { network_mode: 'host' }),
  },
  environment: { ...harmless(launch.environment), ...node.environment },
  mounts: [...launch.mounts, ...node.mounts, readOnlyMount(script, SCRIPT_IN_TASK)],
});

const harmless = (environment: StringMap): StringMap =>
  Object.fromEntries(Object.entries(environment).filter(([name]) => HARMLESS_VARIABLES.test(name)));

function argumentsFor({ resources: { Memory } }: Launch): string[] {
  const heapMb = Math.max(SMALLEST_HEAP_MB, Math.floor(Math.max(Memory.MemoryMB, Memory.MemoryMaxMB) * HEAP_SHARE));
  const plan = posix.join(FOLDERS_IN_CONTAINER.local, PLAN_FILE);
  return [...PROXY_NODE_FLAGS, `--max-old-space-size=${heapMb}`, SCRIPT_IN_TASK, plan];
}
