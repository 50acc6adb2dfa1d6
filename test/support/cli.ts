import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const EXECUTABLE = fileURLToPath(new URL('../../bin/run.js', import.meta.url));

export const BUILT = [process.execPath, EXECUTABLE];

export interface CliOptions {
  env?: Record<string, string>;
  cwd?: string;
  input?: string;
  /** A command to run the CLI under, such as one that enters a network namespace. */
  under?: string[];
  /** The words that start nomadish, if it is not the checkout's. */
  program?: string[];
}

/** The test's own environment, without what would send a command to the developer's cluster or engine. */
export const cleanEnvironment = (): Record<string, string> => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(NOMAD|FORCE_COLOR|NODE_EXTRA_CA)/.test(name)),
  ),
  NO_COLOR: '1',
  // Contexts are kept in the home too. The second is for a test that unsets it.
  NOMADISH_HOME: '/dev/null/no-home-was-set',
  XDG_CONFIG_HOME: '/dev/null/no-contexts',
  DOCKER_HOST: 'unix:///dev/null/no-engine',
  CONTAINER_HOST: 'unix:///dev/null/no-podman',
  DOCKER_CONFIG: '/dev/null/no-logins',
  REGISTRY_AUTH_FILE: '/dev/null/no-logins',
});

/** Runs the built CLI to its end. A non-zero exit is a result, not an error. */
export function runCli(args: string[], { env, cwd, input, under = [], program = BUILT }: CliOptions = {}) {
  const [file, ...rest] = [...under, ...program, ...args];
  const options = { cwd, env: { ...cleanEnvironment(), ...env }, maxBuffer: 2 ** 28, timeout: 55_000 };
  return new Promise<{ code: number | string; stdout: string; stderr: string; text: string }>((resolve) => {
    execFile(file, rest, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr, text: stdout + stderr }),
    ).stdin.end(input);
  });
}
