import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { messageOf, systemCodeOf } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import type { HostAddress } from '../host/address.ts';
import { oneAtATime } from '../waiting.ts';

/** Besides the bridge itself: the host's own processes, and containers on the other networks of Docker and Podman. */
const LOCAL_INTERFACES = ['lo', 'docker+', 'br-+', 'podman+', 'cni-podman+'];
/** How long to wait for another program that is changing rules. */
const WAITING_FOR_LOCK = ['--wait', '5'];

export interface FirewallOptions {
  readonly clusterId: string;
  /** There while the cluster may have rules, so that an agent removes those of an earlier one, and only then tries. */
  readonly markerFile: string;
  readonly searchPath: string | undefined;
  readonly log: Log;
}

/**
 * Linux answers for any of its addresses on any interface, so a neighbour with a route could reach a bridge's gateway.
 * The rules against that are a chain of the cluster's own. It is in the `raw` table, which sees a packet before the
 * engine has redirected it to a container, and which the engine never clears.
 */
export class Firewall {
  readonly #options: FirewallOptions;
  readonly #chain: string;
  /** The device of each gateway. */
  readonly #guarded = new Map<string, string>();
  readonly #inTurn = oneAtATime();
  #isRemoved = false;

  constructor(options: FirewallOptions) {
    this.#options = options;
    this.#chain = `NOMADISH-${createHash('sha256').update(options.clusterId).digest('hex').slice(0, 12)}`;
  }

  /** Gives the address back, with a shortcoming if it could not be guarded. Only root on Linux tries. */
  async guard(address: HostAddress): Promise<HostAddress> {
    if (process.platform !== 'linux' || process.getuid?.() !== 0) return address;
    // No other machine can reach loopback.
    if (address.ip.startsWith('127.')) return address;
    try {
      await this.#inTurn(() => this.#add(address));
      return address;
    } catch (error) {
      const risk = `A machine that routes to ${address.ip} through this one can reach tasks`;
      return { ...address, shortcoming: `${risk}, since no firewall rule could be added: ${messageOf(error)}.` };
    }
  }

  /** For when no task runs any more. A failure is logged, and the next agent tries again. */
  async remove(): Promise<void> {
    const { markerFile, log } = this.#options;
    this.#isRemoved = true;
    await this.#inTurn(async () => {
      if (!existsSync(markerFile)) return;
      const unhooking = (await this.#isHooked()) ? [`-D PREROUTING -j ${this.#chain}`] : [];
      await this.#apply([...unhooking, `-X ${this.#chain}`]);
      rmSync(markerFile);
    }).catch((error) => log.warn(`Cannot remove the firewall chain ${this.#chain}: ${messageOf(error)}`));
  }

  async #add({ ip, device }: HostAddress): Promise<void> {
    if (this.#isRemoved) return;
    this.#guarded.set(ip, device);
    const hooking = (await this.#isHooked()) ? [] : [`-I PREROUTING -j ${this.#chain}`];
    writeFileSync(this.#options.markerFile, '');
    await this.#apply([
      ...[...LOCAL_INTERFACES, ...this.#guarded.values()].map((name) => `-A ${this.#chain} -i ${name} -j RETURN`),
      ...[...this.#guarded.keys()].map((gateway) => `-A ${this.#chain} -d ${gateway} -j DROP`),
      ...hooking,
    ]);
  }

  async #isHooked(): Promise<boolean> {
    const rules = await this.#run('iptables', ['--table', 'raw', '--list-rules', 'PREROUTING']);
    return rules.includes(this.#chain);
  }

  /** Makes or empties the chain, then carries out `commands`, all as one change. */
  async #apply(commands: readonly string[]): Promise<void> {
    const script = ['*raw', `:${this.#chain} - [0:0]`, ...commands, 'COMMIT', ''].join('\n');
    await this.#run('iptables-restore', ['--noflush'], script);
  }

  #run(program: string, args: readonly string[], input = ''): Promise<string> {
    const PATH = [this.#options.searchPath, '/usr/sbin', '/sbin'].filter(Boolean).join(delimiter);
    return new Promise((resolve, reject) => {
      const child = execFile(program, [...WAITING_FOR_LOCK, ...args], { env: { PATH } }, (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        const cause = systemCodeOf(error) === 'ENOENT' ? `${program} is not installed` : stderr.trim().split('\n')[0];
        reject(new Error(cause || messageOf(error)));
      });
      // One that ends without reading its input says why on standard error.
      child.stdin?.on('error', () => {}).end(input);
    });
  }
}
