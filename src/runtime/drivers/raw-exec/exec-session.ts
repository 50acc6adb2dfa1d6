import { type ChildProcess, type ChildProcessWithoutNullStreams, type IOType, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { PassThrough, pipeline, Readable } from 'node:stream';
import type { StringMap } from '../../../model/record.ts';
import type { ExecSession, TerminalSize } from '../driver.ts';
import { becomingProgram, type Command, enteringFolder, launcherOwning, quoted, SHELL } from './command.ts';
import { TAKING_TERMINAL } from './launchers.ts';
import { send } from './signals.ts';
import { openTerminal, withoutTerminals } from './terminal.ts';

/** Linux allows one variable 128 KiB. */
const SCRIPT_PIECE = /.{1,30000}/gsu;

/** Node.js connects a child by sockets, which cannot be opened as `/dev/stdout`. This puts pipes in between. */
const THROUGH_PIPES = `exec 5>&1
exit "$({ { { (exec "$@" 2>&1 >&3 3>&- 4>&- 5>&-); echo $? >&4; } 2>/dev/null | cat >&2; } 3>&1 | cat >&5; } 4>&1)"`;

/** Runs a command for an operator. `around` is the environment of the shells and launchers that lead to it. */
export const startSession = (
  command: Command,
  size: TerminalSize | undefined,
  around: StringMap,
): Promise<ExecSession> => (size ? onTerminal(command, size, around) : onPipes(command, around));

async function onPipes(command: Command, around: StringMap): Promise<ExecSession> {
  const child = await startUnder(THROUGH_PIPES, command, 'pipe', around);
  const { stdin, stdout, stderr } = child as ChildProcessWithoutNullStreams;
  // A command need not read its input.
  stdin.on('error', () => {});
  const [out, errors] = [held(stdout), held(stderr)];
  return { stdin, stdout: out, stderr: errors, exited: exitOf(child), resize() {}, kill: () => killGroup(child) };
}

/** Node.js throws away what an ended child wrote, unless something is reading it by then. */
const held = (output: Readable): Readable => pipeline(output, new PassThrough(), () => {});

async function onTerminal(command: Command, size: TerminalSize, around: StringMap): Promise<ExecSession> {
  const terminal = openTerminal(size);
  const opening = `exec <>${quoted(terminal.path)} >&0 2>&0; exec "$@"`;
  // A subshell leads no session, so it opens the terminal without taking it.
  const script = command.isSandboxed ? `(${opening}); exit` : opening;
  const launcher = [...command.launcher, ...(command.isSandboxed ? TAKING_TERMINAL : [])];
  const environment = { TERM: 'xterm', ...command.environment };
  const child = await startUnder(script, { ...command, launcher, environment }, 'ignore', around).catch((error) => {
    terminal.close();
    void terminal.finish();
    throw error;
  });
  const exited = exitOf(child);
  void exited.then(terminal.finish);
  return {
    stdin: terminal.input,
    stdout: terminal.output,
    stderr: Readable.from([]),
    exited,
    resize: terminal.resize,
    kill() {
      killGroup(child);
      // Hanging up reaches the jobs that a shell has put in groups of their own.
      terminal.close();
    },
  };
}

/** Standard input is the operator's, so the last shell gets its script in variables, which `ps` does not show. */
async function startUnder(outer: string, command: Command, streams: IOType, around: StringMap): Promise<ChildProcess> {
  const pieces = `${enteringFolder(command)}\n${becomingProgram(command)}`.match(SCRIPT_PIECE) ?? [];
  const carriers = pieces.map((piece, index) => [`NOMADISH_SCRIPT_${index}`, piece] as const);
  const names = carriers.map(([name]) => name);
  const inner = `eval "unset ${names.join(' ')}; ${names.map((name) => `$${name}`).join('')}"`;
  const child = spawn(SHELL, ['-c', outer, 'nomadish', ...launcherOwning(command, [1, 2]), SHELL, '-c', inner], {
    cwd: '/',
    env: { ...around, ...Object.fromEntries(carriers) },
    detached: true,
    stdio: withoutTerminals([streams, streams, streams]),
  });
  await once(child, 'spawn');
  return child;
}

/** As a shell would report it. */
const exitOf = (child: ChildProcess): Promise<number> =>
  new Promise((resolve) => {
    child.on('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
  });

function killGroup({ pid, exitCode, signalCode }: ChildProcess): void {
  if (pid && exitCode === null && signalCode === null) send(-pid, 'SIGKILL');
}
