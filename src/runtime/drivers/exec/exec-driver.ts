import { isAbsolute, resolve } from 'node:path';
import { decodeExecConfig } from '../../../jobspec/drivers/exec.ts';
import type { Driver, Launch } from '../driver.ts';
import { firstProgram, onPath } from '../raw-exec/find-program.ts';
import { type SandboxHost, sandboxDriver } from './sandbox-driver.ts';
import { FOLDERS_IN_SANDBOX, hostPathOf, type View } from './view.ts';

const WHAT_IT_SEES = ": an exec task sees only its own folders, its volumes, and the host's /bin, /etc, /lib and /usr";

export const execDriver = (host: SandboxHost): Driver =>
  sandboxDriver(host, {
    tools: [],
    configOf: ({ config }) => decodeExecConfig(config),
    programOf(launch, view) {
      const { command, args } = decodeExecConfig(launch.config);
      return { program: findInView(command, launch, view), args };
    },
  });

/** Looks where Nomad does: in the task's `local/`, in its folder, in its volumes, and then on the PATH. */
function findInView(command: string, { folders, mounts, environment }: Launch, view: View): string {
  const places = [FOLDERS_IN_SANDBOX.local, '/', ...mounts.map(({ taskPath }) => taskPath)];
  const candidates = [
    ...places.map((place) => resolve('/', place, command)),
    ...(command.includes('/') ? [] : onPath(command, environment.PATH ?? '')),
  ].map((taskPath) => ({ taskPath, hostPath: hostPathOf(view, taskPath) }));
  return firstProgram(command, candidates, folders, isAbsolute(command) ? WHAT_IT_SEES : '');
}
