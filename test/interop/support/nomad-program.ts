import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { type CliOptions, cleanEnvironment } from '../../support/cli.ts';

const SETTING = 'NOMADISH_TEST_NOMAD';

function isProgram(path: string) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The path of HashiCorp's `nomad`. */
export function findNomad() {
  const { [SETTING]: named, PATH = '' } = process.env;
  const candidates = named ? [named] : PATH.split(delimiter).map((folder) => join(folder, 'nomad'));
  const found = candidates.find(isProgram);
  if (found) return resolve(found);
  const why = named ? `${SETTING} is ${named}, which is not a program` : 'there is no "nomad" on PATH';
  throw new Error(`These tests need Nomad 1.11, but ${why}. Put it on PATH, or set ${SETTING} to its path.`);
}

/** Without `CHECKPOINT_DISABLE`, Nomad asks HashiCorp for updates. Nor may it find the developer's Consul or Vault. */
export const nomadEnvironment = () => ({
  ...Object.fromEntries(Object.entries(cleanEnvironment()).filter(([name]) => !/^(CONSUL|VAULT)_/.test(name))),
  CHECKPOINT_DISABLE: '1',
  NOMAD_CLI_SHOW_HINTS: 'false',
});

/** `runCli`, for Nomad's CLI. */
export function runNomad(args: string[], { env, cwd, input }: CliOptions) {
  if (!env?.NOMAD_ADDR) throw new Error("Without NOMAD_ADDR, Nomad's CLI would reach the developer's own cluster.");
  const options = { cwd, env: { ...nomadEnvironment(), ...env }, maxBuffer: 2 ** 28, timeout: 55_000 };
  return new Promise<{ code: number | string; stdout: string; stderr: string; text: string }>((resolve) => {
    execFile(findNomad(), args, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr, text: stdout + stderr }),
    ).stdin.end(input);
  });
}
