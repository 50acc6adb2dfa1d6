import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import type { Platform, ProcessIdentity } from '../../../system/platform/platform.ts';
import type { Run } from '../driver.ts';
import { becomingProgram, type Command, enteringFolder, launcherOwning, SHELL } from './command.ts';
import { PID_IN_SANDBOX } from './launchers.ts';
import { withoutTerminals } from './terminal.ts';

/*
 * A task runs under a few shell processes that owe nothing to the agent, so it can be killed at any moment.
 * They keep these files in the run's folder:
 */
/** Who the wrapper is. The agent writes it before it sends the command: without it, the task never ran. */
export const CLAIM_FILE = 'claim';
export const PID_FILE = 'pid';
export const EXIT_FILE = 'exit';
/** What went wrong before the task's own output began. */
export const COMPLAINT_FILE = 'complaint';
/** Output is in pieces named STREAM.ATTEMPT.SEQUENCE, which sort in order, until the agent moves them to the log. */
export const piecePrefix = (stream: string): string => `${stream}.`;

export interface Claim extends ProcessIdentity {
  readonly bootId: string;
}

export interface WrapperTools {
  readonly platform: Platform;
  /** Where the wrapper finds `split` and the like. */
  readonly searchPath: string;
  /** Whether the launcher leaves the task without the host's files and process ids. */
  readonly isSandboxed: boolean;
}

/** Room for a number, taken beforehand, so that it can be written on a full disk. */
const BLANK = ' '.repeat(16);

/** `split` dies on a full disk. It is started again, or the task would die of the broken pipe. */
const keepOutput = (maxFileBytes: number): string => `
  attempt=1000000000
  until split -a 8 -b ${maxFileBytes} - "$1.$attempt."; do
    [ -f ${CLAIM_FILE} ] || return
    attempt=$((attempt + 1))
    sleep 1
  done`;

/**
 * The task is in the foreground, since `&` would make it ignore SIGINT. The arguments are its launcher.
 * The shell at their end reads the task from standard input, and has its output on descriptors 3 and 4.
 */
const wrapperScript = ({ logs }: Run, { platform, isSandboxed }: WrapperTools): string => `
keep() { ${logs.isDisabled ? 'cat >/dev/null' : keepOutput(logs.maxFileBytes)}
}
{
  {
    ${platform.ownGroupPrefix} "$@" ${SHELL} -s 4>&1 2<>${COMPLAINT_FILE} 5<>${PID_FILE} ${isSandboxed ? PID_IN_SANDBOX.opening : ''}
    echo $? 1<>${EXIT_FILE}
  } | keep stderr 3>&-
} 3>&1 | keep stdout`;

/**
 * The script that becomes the task. It travels through a pipe, which keeps secrets off the disk and the task's
 * variables out of the wrapper. It is one compound command, so if only a part arrives, none of it runs.
 */
const taskScript = (command: Command, { isSandboxed }: WrapperTools): string => `{
    ${enteringFolder(command)}
    ${isSandboxed ? PID_IN_SANDBOX.recording : 'echo $$ >&5'}
    exec </dev/null >&3 2>&4 3>&- 4>&- 5>&- 6>&-
    ${becomingProgram(command)}
  }\n`;

/** Starts the task. Calls `onExit` if the wrapper ends while this agent lives. */
export async function startWrapped(
  run: Run,
  command: Command,
  tools: WrapperTools,
  onExit: () => void,
): Promise<Claim> {
  const { platform, searchPath } = tools;
  for (const name of [PID_FILE, EXIT_FILE, COMPLAINT_FILE]) writeFileSync(join(run.folder, name), BLANK);
  const args = ['-c', wrapperScript(run, tools), `nomadish:${run.taskName}`, ...launcherOwning(command, [3, 4])];
  const wrapper = spawn(SHELL, args, {
    cwd: run.folder,
    env: { PATH: searchPath },
    detached: true,
    stdio: withoutTerminals(['pipe', 'ignore', 'ignore']),
  }) as ChildProcessByStdio<Writable, null, null>;
  if (wrapper.pid === undefined) throw (await once(wrapper, 'error'))[0];
  wrapper.on('exit', onExit).unref();
  // A wrapper that dies before it has read the script is noticed like any other that dies.
  wrapper.stdin.on('error', () => {});
  try {
    const startedAt = platform.process(wrapper.pid)?.startedAt;
    if (startedAt === undefined) throw new Error(`${SHELL} ended at once`);
    const claim = { pid: wrapper.pid, startedAt, bootId: platform.bootId };
    writeFileSync(join(run.folder, CLAIM_FILE), JSON.stringify(claim), { flag: 'wx' });
    wrapper.stdin.end(taskScript(command, tools), () => wrapper.stdin.destroy());
    return claim;
  } catch (error) {
    wrapper.stdin.destroy();
    throw error;
  }
}
