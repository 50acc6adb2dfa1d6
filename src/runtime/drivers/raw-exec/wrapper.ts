import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { StringMap } from '../../../model/record.ts';
import type { Platform, ProcessIdentity } from '../../host/platform.ts';
import type { Run } from '../driver.ts';

/*
 * A task runs under a few shell processes that owe nothing to the agent, so it can be killed at any moment.
 * They keep these files in the run's folder:
 */
/** Who the wrapper is. The agent writes it before it sends the command: without it, the task never ran. */
export const CLAIM_FILE = 'claim';
export const PID_FILE = 'pid';
export const EXIT_FILE = 'exit';
/** Output is in pieces named STREAM.ATTEMPT.SEQUENCE, which sort in order, until the agent moves them to the log. */
export const piecePrefix = (stream: string): string => `${stream}.`;

export const SHELL = '/bin/sh';

export interface Claim extends ProcessIdentity {
  readonly bootId: string;
}

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly environment: StringMap;
  readonly workingFolder: string;
}

export interface WrapperTools {
  readonly platform: Platform;
  /** Where the wrapper finds `split` and the like. */
  readonly searchPath: string;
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

/** The task is in the foreground, since `&` would make it ignore SIGINT. It is read from standard input. */
const wrapperScript = ({ logs }: Run, { ownGroupPrefix }: Platform): string => `
keep() { ${logs.isDisabled ? 'cat >/dev/null' : keepOutput(logs.maxFileBytes)}
}
{
  { ${ownGroupPrefix} ${SHELL} -s 4>&1; echo $? 1<>${EXIT_FILE}; } | keep stderr 3>&-
} 3>&1 | keep stdout`;

const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** Shells drop names that are not identifiers, and treat a few others as their own. */
const survivesShell = (name: string): boolean =>
  /^[A-Za-z_]\w*$/.test(name) &&
  !/^(_|E?UID|PPID|OPTIND|SHLVL|SHELLOPTS|BASH.*|GROUPS|RANDOM|SECONDS|LINENO)$/.test(name);

/**
 * The script that becomes the task. It travels through a pipe, which keeps secrets off the disk and the task's
 * variables out of the wrapper. It is one compound command, so if only a part arrives, none of it runs.
 */
function taskScript({ program, args, environment, workingFolder }: Command): string {
  const assignments = (ofShell: boolean): string[] =>
    Object.entries(environment).flatMap(([name, value]) =>
      survivesShell(name) === ofShell ? quoted(`${name}=${value}`) : [],
    );
  const others = assignments(false);
  const words = [...(others.length > 0 ? ['/usr/bin/env', '--', ...others] : []), ...[program, ...args].map(quoted)];
  return `{
    exec </dev/null >&3 2>&4 3>&- 4>&-
    echo $$ 1<>${PID_FILE}
    cd ${quoted(workingFolder)} || exit
    unset OLDPWD PATH
    export ${assignments(true).join(' ')}
    exec ${words.join(' ')}
  }\n`;
}

/** Starts the task. Calls `onExit` if the wrapper ends while this agent lives. */
export async function startWrapped(
  run: Run,
  command: Command,
  tools: WrapperTools,
  onExit: () => void,
): Promise<Claim> {
  const { platform, searchPath } = tools;
  for (const name of [PID_FILE, EXIT_FILE]) writeFileSync(join(run.folder, name), BLANK);
  const wrapper = spawn(SHELL, ['-c', wrapperScript(run, platform), `nomadish:${run.taskName}`], {
    cwd: run.folder,
    env: { PATH: searchPath },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  if (wrapper.pid === undefined) throw (await once(wrapper, 'error'))[0];
  wrapper.on('exit', onExit).unref();
  // A wrapper that dies before it has read the script is noticed like any other that dies.
  wrapper.stdin.on('error', () => {});
  try {
    const startedAt = platform.process(wrapper.pid)?.startedAt;
    if (startedAt === undefined) throw new Error(`${SHELL} ended at once`);
    const claim = { pid: wrapper.pid, startedAt, bootId: platform.bootId };
    writeFileSync(join(run.folder, CLAIM_FILE), JSON.stringify(claim), { flag: 'wx' });
    wrapper.stdin.end(taskScript(command), () => wrapper.stdin.destroy());
    return claim;
  } catch (error) {
    wrapper.stdin.destroy();
    throw error;
  }
}
