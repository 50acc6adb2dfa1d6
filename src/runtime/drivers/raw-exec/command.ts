import type { StringMap } from '../../../model/record.ts';

export const SHELL = '/bin/sh';

/** A program, and all that it is to start with. */
export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly environment: StringMap;
  readonly workingFolder: string;
  /**
   * Programs that each change something, such as the user or a namespace, and then run the words that follow them.
   * They may run as root, so they never get the task's variables: `LD_PRELOAD` would be a way out of any sandbox.
   */
  readonly launcher: readonly string[];
  /** Set if the launcher changes to this user. Only a stream's owner can open it again as `/dev/stdout`. */
  readonly uid?: number | undefined;
  /** Whether the launcher ends in a sandbox, which it may have had to fork into. */
  readonly isSandboxed?: boolean;
}

export const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

const shellWords = (words: readonly string[]): string => words.map(quoted).join(' ');

/** A launcher that runs a few lines of shell first, and gives up if one fails. */
export const afterRunning = (lines: readonly string[]): string[] =>
  lines.length > 0 ? [SHELL, '-ec', [...lines, 'exec "$@"'].join('\n'), 'nomadish'] : [];

/** The command's launcher, which first gives these descriptors to its user. */
export const launcherOwning = ({ launcher, uid }: Command, descriptors: readonly number[]): string[] => [
  ...afterRunning(uid ? [`chown ${uid} ${descriptors.map((each) => `/dev/fd/${each}`).join(' ')}`] : []),
  ...launcher,
];

/** Shells drop names that are not identifiers, and treat a few others as their own. */
const survivesShell = (name: string): boolean =>
  /^[A-Za-z_]\w*$/.test(name) &&
  !/^(_|E?UID|PPID|OPTIND|SHLVL|SHELLOPTS|BASH.*|GROUPS|RANDOM|SECONDS|LINENO)$/.test(name);

export const enteringFolder = ({ workingFolder }: Command): string => `cd ${quoted(workingFolder)} || exit`;

/** Lines that make the shell at the launcher's end become the program. */
export function becomingProgram({ program, args, environment }: Command): string {
  const assignments = (ofShell: boolean): string[] =>
    Object.entries(environment).flatMap(([name, value]) => (survivesShell(name) === ofShell ? `${name}=${value}` : []));
  const others = assignments(false);
  // `env` would take a path with `=` in it for one more variable, and run the first argument. `nice` just passes it on.
  const restoring = ['/usr/bin/env', '--', ...others, ...(program.includes('=') ? ['/usr/bin/nice', '-n', '0'] : [])];
  return `unset OLDPWD PATH
    export ${shellWords(assignments(true))}
    exec ${shellWords([...(others.length > 0 ? restoring : []), program, ...args])}`;
}
