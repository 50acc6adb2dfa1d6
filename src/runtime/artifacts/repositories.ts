// Whatever a job has written follows `--` or `=` here, so it cannot be taken for an option.

import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { RepositorySource } from '../../jobspec/artifact-source.ts';
import { type ProgramOptions, runProgram } from './programs.ts';

export interface CloneOptions extends ProgramOptions {
  readonly isInsecure: boolean;
  /** Where a key may be written. */
  readonly scratchFolder: string;
}

/** Makes `folder` a working copy of the repository. */
export async function clone(source: RepositorySource, folder: string, options: CloneOptions): Promise<void> {
  const { sshKey, getter } = source;
  const keyFile = join(options.scratchFolder, 'key');
  if (sshKey) await writeFile(keyFile, `${Buffer.from(sshKey, 'base64').toString().trim()}\n`, { mode: 0o600 });
  const ssh = `${options.environment.GIT_SSH_COMMAND ?? 'ssh'} -i "$NOMADISH_SSH_KEY"`;
  const environment = { ...options.environment, ...(sshKey && { NOMADISH_SSH_KEY: keyFile, GIT_SSH_COMMAND: ssh }) };
  const cloneWith = getter === 'git' ? cloneWithGit : cloneWithHg;
  await cloneWith(source, folder, { ...options, environment, cwd: options.scratchFolder });
}

async function cloneWithGit(
  { url, revision, depth }: RepositorySource,
  folder: string,
  options: CloneOptions,
): Promise<void> {
  const environment = {
    ...options.environment,
    // A submodule names its own address, which must not be a folder of this machine or a command.
    GIT_ALLOW_PROTOCOL: 'http:https:ssh:git',
    GIT_TERMINAL_PROMPT: '0',
    ...(options.isInsecure && { GIT_SSL_NO_VERIFY: '1' }),
  };
  const shallow = depth ? [`--depth=${depth}`] : [];
  const branch = depth && revision ? [`--branch=${revision}`] : [];
  await runProgram('git', ['clone', '--quiet', ...shallow, ...branch, '--', url.href, folder], {
    ...options,
    environment,
  });
  const inClone = (...args: string[]): Promise<string> =>
    runProgram('git', args, { ...options, environment, cwd: folder });
  // Here alone a value stands bare. `parseSource` has refused one that begins with a dash.
  if (revision && !depth) await inClone('checkout', '--quiet', revision, '--');
  if (existsSync(join(folder, '.gitmodules'))) {
    await inClone('submodule', '--quiet', 'update', '--init', '--recursive', ...shallow);
  }
}

async function cloneWithHg(
  { url, revision, sshKey }: RepositorySource,
  folder: string,
  options: CloneOptions,
): Promise<void> {
  const flags = [
    revision && `--updaterev=${revision}`,
    options.isInsecure && '--insecure',
    sshKey && `--ssh=${options.environment.GIT_SSH_COMMAND}`,
  ].flatMap((flag) => flag || []);
  // A subrepository's address may be a folder of this machine, and hg has no way to allow only the others.
  const settings = ['--noninteractive', '--quiet', '--config=subrepos.allowed=false'];
  await runProgram('hg', [...settings, 'clone', ...flags, '--', url.href, folder], {
    ...options,
    environment: { ...options.environment, HGPLAIN: '+strictflags' },
  });
}
