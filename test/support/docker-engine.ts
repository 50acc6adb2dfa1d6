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
import { hashSync } from 'bcryptjs';
import { afterAll, beforeAll, vi } from 'vitest';
import { describeUnless } from './skipping.ts';
import { makeFolder, removeFolder } from './temporary-folder.ts';
import { until } from './until.ts';

/** The one image that the engine has. Nothing outside its network can be reached from it. */
export const IMAGE = 'busybox:local';

export const REGISTRY = '127.0.0.1:5000';
export const PRIVATE_IMAGE = `${REGISTRY}/team/app:1`;
/** The password has a colon, and its JSON has base64 that is not safe in a URL. */
export const LOGIN = { username: 'deploy', password: 'a:b???>>>~~~' };

/** What `docker login` writes. */
export const loginFile = (password = LOGIN.password) => ({
  auths: { [REGISTRY]: { auth: btoa(`${LOGIN.username}:${password}`) } },
});

const PATH = [process.env.PATH, '/usr/sbin', '/sbin'].join(delimiter);

const locate = (program: string) =>
  PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

export const run = async (...[file, ...args]: string[]) =>
  (await promisify(execFile)(file, args, { env: { PATH }, maxBuffer: 2 ** 26 })).stdout;

/** Why no engine can be started here, if none can. */
function obstacle(programs: string[]) {
  const missing = [...programs, 'docker', 'busybox', 'iptables', 'unshare', 'nsenter'].filter((name) => !locate(name));
  if (missing.length > 0) return `${missing.join(', ')} not found (.ci/run lists Debian's packages)`;
  if (process.getuid() !== 0) return 'starting a container engine needs root';
  try {
    execFileSync('unshare', ['--net', 'true'], { env: { PATH }, stdio: 'ignore' });
    return undefined;
  } catch {
    return 'this machine allows no new network namespace';
  }
}

/** A real engine in a network namespace of its own, so that its bridge and firewall rules touch nothing else. */
export class TestEngine {
  static programs = ['dockerd', 'docker-registry'];
  gateway = '203.0.113.1/24';
  folder;
  socket;
  /** For `DOCKER_HOST`. The socket can be used from outside the namespace. */
  host;
  /** Put before a command to run it inside the namespace, where the bridge and published ports are. */
  under;
  #holder;
  #daemon;
  #registry;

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

  /** The engine's command line, and its environment. */
  prepare() {
    const inFolder = (name: string) => join(this.folder, name);
    // Nothing is shared with an engine that the machine may have, its settings included.
    const settings = {
      hosts: [this.host],
      // An agent guards a gateway that it can bind. The usual one may be this machine's too, and this one is nobody's.
      bip: this.gateway,
      pidfile: inFolder('pid'),
      'data-root': inFolder('data'),
      'exec-root': inFolder('exec'),
      'containerd-namespace': basename(this.folder),
      'containerd-plugins-namespace': `${basename(this.folder)}-plugins`,
    };
    writeFileSync(inFolder('daemon.json'), JSON.stringify(settings));
    return { command: ['dockerd', '--config-file', inFolder('daemon.json')], env: {} };
  }

  async start() {
    const { command, env } = this.prepare();
    const logFile = join(this.folder, 'log');
    const log = openSync(logFile, 'a');
    const [file, ...args] = [...this.under, ...command];
    this.#daemon = spawn(file, args, { cwd: this.folder, env: { PATH, ...env }, stdio: ['ignore', log, log] });
    closeSync(log);
    const answers = () => this.docker('version').catch(() => false);
    await until('an answer', answers, 60_000).catch((cause) => {
      throw new Error(`${command[0]} did not start:\n${readFileSync(logFile, 'utf8')}`, { cause });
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

  docker = (...args: string[]) => run('docker', '--config', this.folder, '--host', this.host, ...args);

  /** What the engine says of each container, running or not, whose name holds `text`. */
  async containers(text = '') {
    const ids = (await this.docker('ps', '--all', '--quiet', '--filter', `name=${text}`)).split('\n').filter(Boolean);
    return ids.length === 0 ? [] : JSON.parse(await this.docker('inspect', ...ids));
  }

  /** The body of a page, fetched from inside the namespace. */
  fetch = (url: string) => run(...this.under, 'busybox', 'wget', '-q', '-O', '-', url);

  /** Starts a registry that asks for `LOGIN`, on the namespace's loopback. It has `PRIVATE_IMAGE`, and the engine has not. */
  async startRegistry() {
    const inFolder = (name: string) => join(this.folder, name);
    const settings = {
      version: 0.1,
      storage: { filesystem: { rootdirectory: inFolder('registry') } },
      http: { addr: REGISTRY },
      auth: { htpasswd: { realm: 'test', path: inFolder('htpasswd') } },
    };
    writeFileSync(inFolder('htpasswd'), `${LOGIN.username}:${hashSync(LOGIN.password, 4)}\n`);
    writeFileSync(inFolder('registry.yml'), JSON.stringify(settings));
    const [file, ...args] = [...this.under, 'docker-registry', 'serve', inFolder('registry.yml')];
    this.#registry = spawn(file, args, { env: { PATH }, stdio: 'ignore' });
    await vi.waitFor(() => this.fetch(`http://${REGISTRY}/`), { interval: 50, timeout: 30_000 });
    await this.docker('tag', IMAGE, PRIVATE_IMAGE);
    await this.push(PRIVATE_IMAGE);
    await this.docker('rmi', PRIVATE_IMAGE);
  }

  async push(image: string) {
    writeFileSync(join(this.folder, 'config.json'), JSON.stringify(loginFile()));
    await this.docker('push', image);
  }

  async destroy() {
    this.#registry?.kill();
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

/** Tests that share `count` engines, which run by the time that they do. */
export function describeWithEngine(
  title: string,
  define: (...engines: TestEngine[]) => void,
  count = 1,
  Kind = TestEngine,
) {
  describeUnless(obstacle(Kind.programs), title, () => {
    const engines = Array.from({ length: count }, () => new Kind());
    beforeAll(async () => void (await Promise.all(engines.map((engine) => engine.create()))));
    afterAll(async () => void (await Promise.all(engines.map((engine) => engine.destroy()))));
    define(...engines);
  });
}
