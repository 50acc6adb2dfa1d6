import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { delimiter } from 'node:path';
import { messageOf, systemCodeOf } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import type { AllocatedPort } from '../../model/allocations/allocated-resources.ts';
import { thisPlatform } from '../../system/platform/this-platform.ts';
import { readJson, writeJson } from '../files.ts';
import type { HostAddress } from '../host/address.ts';
import { oneAtATime } from '../waiting.ts';

/** Besides the bridge itself: the host's own processes, and containers on the other networks of Docker and Podman. */
const LOCAL_INTERFACES = ['lo', 'docker+', 'br-+', 'podman+', 'cni-podman+'];
/** How long to wait for another program that is changing rules. */
const WAITING_FOR_LOCK = ['--wait', '5'];

type Port = Pick<AllocatedPort, 'HostIP' | 'Value'>;

export interface FirewallOptions {
  readonly clusterId: string;
  /** There while the cluster may have rules. It lists the static ports in them, so that the next agent leaves no gap. */
  readonly markerFile: string;
  readonly dynamicPorts: { readonly min: number; readonly max: number };
  readonly searchPath: string | undefined;
  readonly log: Log;
}

/**
 * Linux answers for any of its addresses on any interface, so a neighbour with a route could reach a bridge's gateway.
 * The rules against that are a chain of the cluster's own. It is in the `raw` table, which sees a packet before the
 * engine has redirected it to a container, and which the engine never clears. They cover only the ports that tasks
 * are given, since the gateway is not ours: the user's own services may listen there for virtual machines or pods.
 */
export class Firewall {
  readonly #options: FirewallOptions;
  readonly #chain: string;
  /** The device of each gateway. */
  #guarded: ReadonlyMap<string, string> = new Map();
  /** Those from which nodes have their addresses. */
  readonly #blocks = new Set<string>();
  /** Tells this cluster's routes from those of another, which may have the same block. */
  readonly #metric: string;
  #staticPorts: readonly Port[];
  readonly #inTurn = oneAtATime();
  #isRemoved = false;

  constructor(options: FirewallOptions) {
    this.#options = options;
    this.#staticPorts = readJson<Port[]>(options.markerFile) ?? [];
    const digest = createHash('sha256').update(options.clusterId).digest('hex');
    this.#chain = `NOMADISH-${digest.slice(0, 12)}`;
    this.#metric = String(Number.parseInt(`1${digest.slice(0, 7)}`, 16));
  }

  /**
   * Gives the address back, with a shortcoming if it could not be guarded. Only root on Linux tries.
   * If the host can be made to answer for `spareBlock`, behind the same rules, the address comes with it.
   */
  async guard(address: HostAddress, spareBlock?: string): Promise<HostAddress> {
    if (!thisPlatform().isLinux || process.getuid?.() !== 0) return address;
    // No other machine can reach loopback.
    if (address.ip.startsWith('127.')) return address;
    try {
      if (spareBlock) this.#blocks.add(spareBlock);
      await this.#inTurn(() =>
        this.#enforce(new Map(this.#guarded).set(address.ip, address.device), this.#staticPorts),
      );
      return spareBlock && (await this.#answerFor(spareBlock)) ? { ...address, nodeBlock: spareBlock } : address;
    } catch (error) {
      const risk = `A machine that routes to ${address.ip} through this one can reach tasks`;
      return { ...address, shortcoming: `${risk}, since no firewall rule could be added: ${messageOf(error)}.` };
    }
  }

  /** Extends the rules to an allocation's ports. One stays covered until `remove`, since a job keeps its static ports. */
  async cover(ports: readonly Port[]): Promise<void> {
    const { min, max } = this.#options.dynamicPorts;
    const isExposed = ({ HostIP, Value }: Port): boolean =>
      this.#guarded.has(HostIP) &&
      (Value < min || Value > max) &&
      !this.#staticPorts.some((known) => known.HostIP === HostIP && known.Value === Value);
    await this.#inTurn(async () => {
      const exposed = ports.filter(isExposed).map(({ HostIP, Value }) => ({ HostIP, Value }));
      if (exposed.length > 0) await this.#enforce(this.#guarded, [...this.#staticPorts, ...exposed]);
    });
  }

  /** For when no task runs any more. A failure is logged, and the next agent tries again. */
  async remove(): Promise<void> {
    const { markerFile, log } = this.#options;
    this.#isRemoved = true;
    await this.#inTurn(async () => {
      if (!existsSync(markerFile)) return;
      // Without `ip`, no route was added.
      await this.#route('flush', 'table', 'local').catch(() => {});
      const unhooking = (await this.#isHooked()) ? [`-D PREROUTING -j ${this.#chain}`] : [];
      await this.#apply([...unhooking, `-X ${this.#chain}`]);
      rmSync(markerFile);
    }).catch((error) => log.warn(`Cannot remove the firewall chain ${this.#chain}: ${messageOf(error)}`));
  }

  /** One route of type `local` gives the host a whole block, however many nodes come and go. */
  #answerFor(block: string): Promise<boolean> {
    return this.#inTurn(async () => {
      if (this.#isRemoved) return false;
      await this.#route('replace', 'local', block, 'dev', 'lo');
      return true;
    }).catch((error) => {
      this.#options.log.warn(`Nodes share one address, since ${block} cannot be routed here: ${messageOf(error)}`);
      return false;
    });
  }

  #route(...args: readonly string[]): Promise<string> {
    return this.#run('ip', ['-4', 'route', ...args, 'metric', this.#metric]);
  }

  async #enforce(guarded: ReadonlyMap<string, string>, staticPorts: readonly Port[]): Promise<void> {
    if (this.#isRemoved) return;
    const { markerFile, dynamicPorts } = this.#options;
    const dropping = (ip: string, ports: string | number): string[] =>
      ['tcp', 'udp'].map((protocol) => `-A ${this.#chain} -d ${ip} -p ${protocol} --dport ${ports} -j DROP`);
    const hooking = (await this.#isHooked()) ? [] : [`-I PREROUTING -j ${this.#chain}`];
    writeJson(markerFile, staticPorts);
    await this.#apply([
      ...[...LOCAL_INTERFACES, ...guarded.values()].map((name) => `-A ${this.#chain} -i ${name} -j RETURN`),
      ...[...guarded.keys()].flatMap((gateway) => dropping(gateway, `${dynamicPorts.min}:${dynamicPorts.max}`)),
      ...staticPorts.flatMap(({ HostIP, Value }) => dropping(HostIP, Value)),
      ...[...this.#blocks].map((block) => `-A ${this.#chain} -d ${block} -j DROP`),
      ...hooking,
    ]);
    this.#guarded = guarded;
    this.#staticPorts = staticPorts;
  }

  async #isHooked(): Promise<boolean> {
    const rules = await this.#run('iptables', [...WAITING_FOR_LOCK, '--table', 'raw', '--list-rules', 'PREROUTING']);
    return rules.includes(this.#chain);
  }

  /** Makes or empties the chain, then carries out `commands`, all as one change. */
  async #apply(commands: readonly string[]): Promise<void> {
    const script = ['*raw', `:${this.#chain} - [0:0]`, ...commands, 'COMMIT', ''].join('\n');
    await this.#run('iptables-restore', [...WAITING_FOR_LOCK, '--noflush'], script);
  }

  #run(program: string, args: readonly string[], input = ''): Promise<string> {
    const PATH = [this.#options.searchPath, '/usr/sbin', '/sbin'].filter(Boolean).join(delimiter);
    return new Promise((resolve, reject) => {
      const child = execFile(program, args, { env: { PATH } }, (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        const cause = systemCodeOf(error) === 'ENOENT' ? `${program} is not installed` : stderr.trim().split('\n')[0];
        reject(new Error(cause || messageOf(error)));
      });
      // One that ends without reading its input says why on standard error.
      child.stdin?.on('error', () => {}).end(input);
    });
  }
}
