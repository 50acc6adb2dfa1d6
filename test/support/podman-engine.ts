import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOGIN, run, TestEngine } from './docker-engine.ts';

/** `podman system service`, with storage and settings of its own. The Docker CLI talks to it. */
export class TestPodman extends TestEngine {
  static programs = ['podman', 'docker-registry'];

  prepare() {
    const inFolder = (name: string) => join(this.folder, name);
    // By default it asks for limits above those of some machines, and for systemd.
    const settings = `
      [containers]
      default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
      [network]
      network_config_dir = "${inFolder('networks')}"
      [engine]
      cgroup_manager = "cgroupfs"
      events_logger = "file"
      runtime = "runc"
      lock_type = "file"
      tmp_dir = "${inFolder('tmp')}"`;
    writeFileSync(inFolder('containers.conf'), settings);
    const storage = ['--root', inFolder('data'), '--runroot', inFolder('run'), '--storage-driver', 'vfs'];
    return {
      command: ['podman', ...storage, 'system', 'service', '--time', '0', this.host],
      env: { CONTAINERS_CONF: inFolder('containers.conf'), HOME: this.folder },
    };
  }

  /** The monitor of each command that was run in a container would stay for five minutes. */
  async stop() {
    await super.stop();
    for (const pid of readdirSync('/proc').filter(Number)) {
      try {
        const [program, ...args] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
        if (program.endsWith('/conmon') && args.includes(join(this.folder, 'data')))
          process.kill(Number(pid), 'SIGKILL');
      } catch {
        // It has ended meanwhile.
      }
    }
  }

  async push(image: string) {
    const options = ['--tls-verify=false', `--creds=${LOGIN.username}:${LOGIN.password}`];
    await run('env', `HOME=${this.folder}`, 'podman', '--url', this.host, 'push', ...options, image);
  }
}
