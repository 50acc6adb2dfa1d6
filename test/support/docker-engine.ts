import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  closeSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, test, vi } from 'vitest';
import { makeFolder, removeFolder } from './temporary-folder.ts';

/** The one image that the engine has. No registry can be reached from its network. */
export const IMAGE = 'busybox:local';

const PATH = [process.env.PATH, '/usr/sbin', '/sbin'].join(delimiter);

const locate = (program: string) =>
  PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

const run = async (...[file, ...args]: string[]) =>
  (await promisify(execFile)(file, args, { env: { PATH }, maxBuffer: 2 ** 26 })).stdout;

/** Why no engine can be started here, if none can. */
function obstacle() {
  const missing = ['dockerd', 'docker', 'busybox', 'iptables', 'unshare', 'nsenter'].filter((name) => !locate(name));
  if (missing.length > 0) return `${missing.join(', ')} not found (Debian: docker.io, busybox-static)`;
  if (process.getuid() !== 0) return 'starting a Docker engine needs root';
  try {
    execFileSync('unshare', ['--net', 'true'], { env: { PATH }, stdio: 'ignore' });
    return undefined;
  } catch {
    return 'this machine allows no new network namespace';
  }
}

/** A real engine in a network namespace of its own, so that its bridge and firewall rules touch nothing else. */
export class TestEngine {
  folder;
  socket;
  /** For `DOCKER_HOST`. The socket can be used from outside the namespace. */
  host;
  /** Put before a command to run it inside the namespace, where the bridge and published ports are. */
  under;
  #holder;
  #daemon;

  async create() {
    this.folder = makeFolder();
    this.socket = `${this.folder}/docker.sock`;
    this.host = `unix://${this.socket}`;
    // The namespace outlasts a restart of the engine, and ends with the test process at the latest.
    this.#holder = spawn('unshare', ['--net', 'sh', '-c', 'busybox ip link set lo up && echo && exec cat'], {
      env: { PATH },
    });
    await once(this.#holder.stdout, 'data');
    this.under = [locate('nsenter'), `--net=/proc/${this.#holder.pid}/ns/net`];
    await this.start();
    await this.#importImage();
  }

  async start() {
    const inFolder = (name: string) => join(this.folder, name);
    // Nothing is shared with an engine that the machine may have, its settings included.
    const settings = {
      hosts: [this.host],
      pidfile: inFolder('pid'),
      'data-root': inFolder('data'),
      'exec-root': inFolder('exec'),
      'containerd-namespace': basename(this.folder),
      'containerd-plugins-namespace': `${basename(this.folder)}-plugins`,
    };
    writeFileSync(inFolder('daemon.json'), JSON.stringify(settings));
    const log = openSync(inFolder('log'), 'a');
    const [file, ...args] = [...this.under, 'dockerd', '--config-file', inFolder('daemon.json')];
    this.#daemon = spawn(file, args, { env: { PATH }, stdio: ['ignore', log, log] });
    closeSync(log);
    await vi
      .waitFor(() => this.docker('version'), { interval: 100, timeout: 60_000 })
      .catch((cause) => {
        throw new Error(`dockerd did not start:\n${readFileSync(inFolder('log'), 'utf8')}`, { cause });
      });
  }

  /** Its containers stop with it. */
  async stop() {
    if (!this.#daemon || this.#daemon.exitCode !== null || this.#daemon.signalCode !== null) return;
    this.thaw();
    this.#daemon.kill('SIGTERM');
    await once(this.#daemon, 'exit');
  }

  freeze = () => this.#daemon.kill('SIGSTOP');
  thaw = () => this.#daemon.kill('SIGCONT');

  docker = (...args: string[]) => run('docker', '--host', this.host, ...args);

  /** What the engine says of each container, running or not, whose name holds `text`. */
  async containers(text = '') {
    const ids = (await this.docker('ps', '--all', '--quiet', '--filter', `name=${text}`)).split('\n').filter(Boolean);
    return ids.length === 0 ? [] : JSON.parse(await this.docker('inspect', ...ids));
  }

  /** The body of a page, fetched from inside the namespace. */
  fetch = (url: string) => run(...this.under, 'busybox', 'wget', '-q', '-O', '-', url);

  async destroy() {
    if (this.#daemon) {
      this.thaw();
      const left = await this.containers().catch(() => []);
      if (left.length > 0) await this.docker('rm', '--force', ...left.map(({ Id }) => Id));
    }
    await this.stop();
    this.#holder?.kill();
    const mounts = readFileSync('/proc/self/mounts', 'utf8')
      .split('\n')
      .map((line) => line.split(' ')[1]);
    for (const path of mounts.filter((each) => each?.startsWith(`${this.folder}/`)).reverse())
      await run('umount', '--lazy', path);
    removeFolder(this.folder);
  }

  async #importImage() {
    const root = join(this.folder, 'image');
    for (const name of ['bin', 'tmp']) mkdirSync(join(root, name), { recursive: true });
    copyFileSync(locate('busybox'), join(root, 'bin/busybox'));
    const applets = (await run('busybox', '--list')).split('\n').filter((name) => name && name !== 'busybox');
    for (const name of applets) symlinkSync('busybox', join(root, 'bin', name));
    await run('tar', '-C', root, '-cf', `${root}.tar`, '.');
    await this.docker('import', `${root}.tar`, IMAGE);
  }
}

/**
 * Tests that share `count` engines, which run by the time that they do.
 * Where none can be started they are skipped, and say so. In CI that is a failure.
 */
export function describeWithEngine(title: string, define: (...engines: TestEngine[]) => void, count = 1) {
  const why = obstacle();
  if (why) {
    test(title, ({ skip }) => {
      if (process.env.CI) throw new Error(`Container tests must run in CI: ${why}`);
      process.stderr.write(`Skipped "${title}": ${why}\n`);
      skip(why);
    });
    return;
  }
  describe(title, () => {
    const engines = Array.from({ length: count }, () => new TestEngine());
    beforeAll(async () => void (await Promise.all(engines.map((engine) => engine.create()))));
    afterAll(async () => void (await Promise.all(engines.map((engine) => engine.destroy()))));
    define(...engines);
  });
}
