import type { RequestListener } from 'node:http';
import { hostAndPort } from '../../base/address.ts';
import { messageOf, systemCodeOf, UserError } from '../../base/errors.ts';
import { LOOPBACK } from '../../runtime/host/address.ts';
import type { Server } from '../../server/server.ts';
import { putSetting, settingOf } from '../../server/settings.ts';
import { type ConsulSettings, isLoopback } from '../config/listener.ts';
import type { Limits } from './connection-limits.ts';
import type { DiscoveryListener, Surroundings } from './discovery.ts';
import { ANY_PORT, LOOPBACK_OF, listenOnPort, type PortListener } from './listeners.ts';

/** Serves Consul's catalog routes, on one port of several addresses. */
export class ConsulListener implements DiscoveryListener {
  readonly #server: Server;
  readonly #settings: ConsulSettings | undefined;
  readonly #limits: Limits;
  /** By address. */
  readonly #open = new Map<string, PortListener>();
  #handler: Promise<RequestListener> | undefined;
  #hasGivenWay = false;

  /** Without settings, it is off. */
  constructor(server: Server, settings: ConsulSettings | undefined, limits: Limits) {
    this.#server = server;
    this.#settings = settings;
    this.#limits = limits;
  }

  /** For a client on this machine. */
  get url(): string | undefined {
    const address = this.addressFrom(LOOPBACK);
    return address && `http://${address}`;
  }

  /** At this address of the machine's if it listens there, and else at one that containers can reach, if it has any. */
  endpointFrom(ip: string): Pick<PortListener, 'host' | 'port'> | undefined {
    const all = [...this.#open.values()];
    const listener = this.#open.get(ip) ?? all.find(({ host }) => !isLoopback(host)) ?? all[0];
    return listener && { host: listener.host in LOOPBACK_OF ? ip : listener.host, port: listener.port };
  }

  /** The same, as `host:port`. */
  addressFrom(ip: string): string | undefined {
    const endpoint = this.endpointFrom(ip);
    return endpoint && hostAndPort(endpoint);
  }

  get warning(): string | undefined {
    const host = this.#settings?.host;
    if (!host || isLoopback(host)) return undefined;
    return `The catalog is served on ${host} without a token: whoever reaches it can read every service's address and tags.`;
  }

  wants(port: number): boolean {
    return port === this.#settings?.port || port === this.port;
  }

  async align(surroundings: Surroundings): Promise<void> {
    if (!this.#settings) return;
    const { holderOf } = surroundings;
    const usual = this.#settings.port;
    const before = this.port;
    const holder = holderOf(usual);
    // Clients have been told of the present port, so it is left only for a task, and to come back after one.
    const first = before === undefined || this.#hasGivenWay ? usual : before;
    this.#hasGivenWay = holder !== undefined;
    const ports = [first, before ?? settingOf(this.#server, 'consulPort') ?? ANY_PORT, ANY_PORT];
    for (const port of new Set(ports)) if (!holderOf(port) && (await this.#listen(surroundings, port))) break;

    const port = this.port;
    if (port === undefined || port === before) return;
    const { log } = this.#server.options;
    if (port === usual) return log.info(`Consul's catalog API is at ${this.url}.`);
    const taker = holder ? `${holder.Name} has` : 'another program has';
    log.warn(`Consul's catalog API is at ${this.url}, since ${taker} port ${usual}.`);
    await putSetting(this.#server, 'consulPort', port);
  }

  async close(): Promise<void> {
    await this.#keepOnly(() => false);
  }

  get port(): number | undefined {
    const [first] = this.#open.values();
    return first?.port;
  }

  /** False if the port cannot be had at the first address, or is taken at another. */
  async #listen({ hosts, guard }: Surroundings, port: number): Promise<boolean> {
    await this.#keepOnly((listener) => listener.port === port && hosts.includes(listener.host));
    for (const host of hosts.filter((each) => !this.#open.has(each))) {
      try {
        await this.#listenAt(host, this.port ?? port, guard);
      } catch (error) {
        const cause = error instanceof UserError ? error.cause : error;
        const isTaken = systemCodeOf(cause) === 'EADDRINUSE';
        if (port !== ANY_PORT && (isTaken || host === hosts[0])) return false;
        this.#server.options.log.warn(`Cannot serve Consul's catalog API on ${host}: ${messageOf(cause)}`);
      }
    }
    return true;
  }

  async #listenAt(host: string, port: number, guard: Surroundings['guard']): Promise<void> {
    let guarded: Promise<void> | undefined;
    const handle: RequestListener = async (request, response) => {
      this.#handler ??= import('../../discovery/consul/handler.ts').then((loaded) =>
        loaded.consulHandler(this.#server),
      );
      const [answer] = await Promise.all([this.#handler, guarded]);
      answer(request, response);
    };
    const listener = await listenOnPort(host, [port], handle, { limits: this.#limits });
    this.#open.set(host, listener);
    guarded = guard(host, listener.port);
  }

  async #keepOnly(isKept: (listener: PortListener) => boolean): Promise<void> {
    const unwanted = [...this.#open.values()].filter((listener) => !isKept(listener));
    for (const { host } of unwanted) this.#open.delete(host);
    await Promise.all(unwanted.map((listener) => listener.close()));
  }
}
