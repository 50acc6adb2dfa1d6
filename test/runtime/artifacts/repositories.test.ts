import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MILLISECOND } from '../../../src/base/time.ts';
import { lacks } from '../../support/skipping.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { artifactBench } from '../support/artifact-bench.ts';
import { gitIn, serve, serveGit, writeFiles } from '../support/artifact-servers.ts';

/** An `ssh` that notes its key, and runs the far side's command on this machine. */
function fakeSsh() {
  const folder = temporaryFolder();
  const script = `#!/bin/sh
    [ "$1" = -i ] && cp -p "$2" "$(dirname "$0")/key"
    for command; do :; done
    cd / && exec sh -c "$command"`;
  writeFiles(folder, { ssh: script });
  chmodSync(join(folder, 'ssh'), 0o755);
  return {
    environment: { PATH: `${folder}:${process.env.PATH}` },
    key: () => readFileSync(join(folder, 'key'), 'utf8'),
  };
}

function gitRepository(folder = join(temporaryFolder(), 'app')) {
  const git = gitIn(folder);
  const commit = (files = {}) => {
    writeFiles(folder, files);
    git('add', '.');
    git('commit', '-m', 'Change');
    return git('rev-parse', 'HEAD');
  };
  writeFiles(folder, { 'conf/version': 'one' });
  git('init', '--initial-branch=main');
  const first = commit();
  git('tag', 'v1');
  git('branch', 'old');
  commit({ 'conf/version': 'two' });
  return { folder, git, commit, first };
}

async function servedRepository() {
  const repository = gitRepository();
  const { url } = await serveGit(join(repository.folder, '..'));
  return { ...repository, url, source: `git::${url}/app` };
}

describe.skipIf(lacks('git'))('git', () => {
  test('clones the default branch, or a branch, a tag or a commit, each over the last', async () => {
    const [{ source, first }, bench] = [await servedRepository(), artifactBench()];
    for (const [query, version] of [
      ['?ref=old', 'one'],
      ['', 'two'],
      ['?ref=v1', 'one'],
      [`?ref=${first}`, 'one'],
    ]) {
      expect(await bench.get(source + query)).toEqual({ 'conf/version': version });
      expect(gitIn(bench.local)('status', '--porcelain')).toBe('');
    }
    await expect(bench.get(`${source}?ref=nothing`)).rejects.toThrow(/git exited with \d+: .*nothing/);
  });

  test('takes a depth, a folder or a file', async () => {
    const [{ source }, bench] = [await servedRepository(), artifactBench()];
    await bench.get(source, { options: { depth: '1', ref: 'main' } });
    expect(gitIn(bench.local)('rev-list', '--count', 'HEAD')).toBe('1');
    expect(await artifactBench().get(`${source}//conf?ref=v1&depth=1`)).toEqual({ version: 'one' });
    const asFile = { mode: 'file', destination: 'local/v' };
    expect(await artifactBench().get(`${source}//conf/version`, asFile)).toEqual({ v: 'two' });
    const wrong = `?checksum=${'0'.repeat(32)}`;
    await expect(bench.get(`${source}//conf/version${wrong}`, asFile)).rejects.toThrow('checksums did not match');
    await expect(bench.get(source + wrong)).rejects.toThrow('a checksum is for a file');
  });

  test('brings submodules, but none from a folder of this machine', async () => {
    const { folder, git, commit, url, source } = await servedRepository();
    const library = gitRepository(join(folder, '../library'));
    const modules = (address) => ({ '.gitmodules': `[submodule "lib"]\npath = lib\nurl = ${address}\n` });
    git('clone', library.folder, 'lib');
    commit(modules(`${url}/library`));
    expect(await artifactBench().get(`${source}//lib`)).toEqual({ 'conf/version': 'two' });
    commit(modules(library.folder));
    await expect(artifactBench().get(source)).rejects.toThrow("transport 'file' not allowed");
  });

  test('keeps a link that leads out', async () => {
    const [{ folder, commit, source }, bench] = [await servedRepository(), artifactBench()];
    symlinkSync(bench.outside, join(folder, 'out'));
    commit();
    expect(await bench.get(source)).toMatchObject({ out: `-> ${bench.outside}` });
  });

  test('gives ssh the key', async () => {
    const [{ folder }, { environment, key }] = [gitRepository(), fakeSsh()];
    const source = `git@127.0.0.1:${folder}?sshkey=${btoa('>>>key')}`;
    expect(await artifactBench({ environment }).get(source)).toEqual({ 'conf/version': 'two' });
    expect(key()).toBe('>>>key\n');
  });

  test('is killed with its helpers at its time limit, and at a stop', async () => {
    const { url, requests } = await serve(() => {});
    const limited = artifactBench({ gitTimeout: 50 * MILLISECOND });
    await expect(limited.get(`git::${url}/late`)).rejects.toThrow('git_timeout of 50ms');
    const bench = artifactBench();
    const cloning = bench.get(`git::${url}/stopped`);
    await expect.poll(() => requests.at(-1)?.url).toContain('/stopped');
    bench.stop.abort();
    await expect(cloning).rejects.toThrow();
    await expect.poll(() => requests.every(({ socket }) => socket.destroyed)).toBe(true);
  });
});

describe.skipIf(lacks('hg'))('hg', () => {
  test('clones a revision, and gives ssh the key', async () => {
    const [cwd, { environment, key }] = [temporaryFolder(), fakeSsh()];
    const script = 'hg init && for v in one two; do printf $v >version; hg commit -A -u test -m $v; done';
    execFileSync('sh', ['-c', script], { cwd });
    const source = `hg::ssh://127.0.0.1${cwd}?rev=0&sshkey=${btoa('key')}`;
    expect(await artifactBench({ environment }).get(source)).toEqual({ version: 'one' });
    expect(key()).toBe('key\n');
  });

  test('refuses a subrepository', async () => {
    const [cwd, { environment }] = [temporaryFolder(), fakeSsh()];
    const script = 'hg init && hg init sub && echo "sub = sub" >.hgsub && hg commit -A -u test -m add';
    execFileSync('sh', ['-c', script], { cwd });
    const cloning = artifactBench({ environment }).get(`hg::ssh://127.0.0.1${cwd}?sshkey=${btoa('key')}`);
    await expect(cloning).rejects.toThrow('subrepos not enabled');
  });

  test('has a time limit of its own', async () => {
    const { url } = await serve(() => {});
    await expect(artifactBench({ hgTimeout: 50 * MILLISECOND }).get(`hg::${url}/app`)).rejects.toThrow('hg_timeout of');
  });
});
