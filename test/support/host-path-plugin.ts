import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { IMAGE } from './docker-engine.ts';

const SOURCE = fileURLToPath(new URL('../fixtures/host-path-plugin.ts', import.meta.url));

/** The image has no Node.js, so the host lends its own. */
const LENT = ['/lib', '/lib64', '/usr/lib'].filter(existsSync).map((folder) => `${folder}:${folder}:ro`);

/** An engine that lacks any capability can start no privileged container. Mounts and loop devices need less. */
function rights() {
  const ours = BigInt(`0x${/^CapBnd:\s*(\w+)/m.exec(readFileSync('/proc/self/status', 'utf8'))[1]}`);
  const last = BigInt(readFileSync('/proc/sys/kernel/cap_last_cap', 'utf8'));
  if (ours === 2n ** (last + 1n) - 1n) return 'privileged = true';
  const loops = readdirSync('/dev').filter((name) => name.startsWith('loop'));
  return `cap_add = ["sys_admin"]\ndevices = ${JSON.stringify(loops.map((name) => ({ host_path: `/dev/${name}` })))}`;
}

/** The fixture as a system job of privileged containers, and a view of the storage that they share. */
export class HostPathPlugin {
  readonly storage: string;

  constructor(folder: string) {
    this.storage = join(folder, 'storage');
  }

  /** Builds it, and gives the job's text. */
  async job() {
    mkdirSync(this.storage, { recursive: true });
    await build({ entryPoints: [SOURCE], outfile: join(this.storage, 'plugin.cjs'), bundle: true, platform: 'node' });
    return `job "plugin" {
      type = "system"
      group "plugin" {
        task "plugin" {
          driver = "docker"
          config {
            image        = "${IMAGE}"
            args         = ["/node", "/storage/plugin.cjs"]
            network_mode = "none"
            ${rights()}
            volumes      = ${JSON.stringify([...LENT, `${process.execPath}:/node:ro`, `${this.storage}:/storage`])}
          }
          env { NODE_NAME = "\${node.unique.name}" }
          csi_plugin {
            id   = "host-path"
            type = "monolith"
          }
        }
      }
    }`;
  }

  read = (path: string) => (existsSync(join(this.storage, path)) ? readFileSync(join(this.storage, path), 'utf8') : '');

  /** Each as `NODE CALL`. */
  calls = (volume: string) =>
    this.read('calls')
      .split('\n')
      .filter((line) => line.startsWith(`${volume} `))
      .map((line) => line.slice(volume.length + 1));

  /** The fixture says what each mishap does. */
  spoilNext = (call: string, mishap: string) => writeFileSync(join(this.storage, 'mishaps', call), mishap);
}
