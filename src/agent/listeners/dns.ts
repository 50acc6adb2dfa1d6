import { messageOf } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import type { Responder } from '../../discovery/dns/messages.ts';
import { type NameServer, serveDns } from '../../discovery/dns/serve.ts';
import type { Catalog } from '../../discovery/dns/targets.ts';
import type { ConsulSettings } from '../config/listener.ts';
import type { DiscoveryListener, Surroundings } from './discovery.ts';

/**
 * Answers for `.consul` on Consul's own DNS port, to which jobs of CoreDNS and dnsmasq forward. They are never told of
 * another port, so where that one is taken it stays away.
 */
export class DnsListener implements DiscoveryListener {
  readonly #catalog: Catalog;
  readonly #log: Log;
  readonly #settings: ConsulSettings | undefined;
  /** By address, a way to stop. */
  readonly #open = new Map<string, () => void>();
  /** The addresses at which the last try failed. Each is tried again after every change, and logged once. */
  readonly #refused = new Set<string>();
  #responder: Promise<Responder> | undefined;

  /** Without settings, it is off. */
  constructor(catalog: Catalog, log: Log, settings: ConsulSettings | undefined) {
    this.#catalog = catalog;
    this.#log = log;
    this.#settings = settings;
  }

  wants(port: number): boolean {
    return port === this.#settings?.dnsPort;
  }

  async align({ hosts, holderOf, guard }: Surroundings): Promise<void> {
    if (!this.#settings?.dnsPort) return;
    const { dnsPort: port, port: apiPort } = this.#settings;
    // A job with the API's port is likely a real Consul, which wants this one too whether or not it says so.
    if (holderOf(port) || holderOf(apiPort)) return this.close();
    this.#keepOnly(hosts);
    for (const host of hosts.filter((each) => !this.#open.has(each))) {
      let guarded: Promise<void> | undefined;
      const answer: NameServer = async (message, transport) => {
        const [respond] = await Promise.all([this.#load(), guarded]);
        return respond(message, transport);
      };
      try {
        this.#open.set(host, await serveDns(answer, host, port));
        this.#refused.delete(host);
        guarded = guard(host, port);
      } catch (error) {
        if (!this.#refused.has(host)) this.#log.info(`Consul's DNS is not served on ${host}: ${messageOf(error)}`);
        this.#refused.add(host);
      }
    }
  }

  async close(): Promise<void> {
    this.#keepOnly([]);
  }

  #load(): Promise<Responder> {
    this.#responder ??= import('../../discovery/dns/responder.ts').then(({ catalogResponder, zoneOnly }) =>
      zoneOnly(catalogResponder(this.#catalog, this.#log)),
    );
    return this.#responder;
  }

  #keepOnly(hosts: readonly string[]): void {
    for (const [host, stop] of this.#open) {
      if (hosts.includes(host)) continue;
      stop();
      this.#open.delete(host);
    }
  }
}
