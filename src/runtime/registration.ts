import { isDeepStrictEqual } from 'node:util';
import type { LocalNode } from '../model/nodes/local-node.ts';
import type { NodeEvent, NodeFingerprint } from '../model/nodes/node.ts';
import { type DynamicMeta, type NodeMeta, nodeMeta } from '../model/nodes/node-meta.ts';
import { OWN_ADDRESS } from '../model/nodes/site.ts';
import type { PluginRegistry } from './csi/plugin-registry.ts';
import { fingerprintNode } from './fingerprint.ts';
import type { Machine } from './machine.ts';
import { Reporter } from './reporter.ts';
import type { ServerLink } from './server-link.ts';

type News = Pick<NodeEvent, 'Subsystem' | 'Message' | 'Details'>;

/** While the server cannot write, a driver that comes and goes must not fill the memory. */
const MAX_UNTOLD_EVENTS = 20;

/** Keeps what the server knows of a node true, as drivers, storage plugins and the address come and go. */
export class Registration {
  readonly #machine: Machine;
  readonly #server: ServerLink;
  readonly #plugins: PluginRegistry;
  readonly #untold: News[];
  #settings: LocalNode;
  #fingerprint: NodeFingerprint;
  #announceChange = async (): Promise<void> => {};

  constructor(machine: Machine, settings: LocalNode, server: ServerLink, plugins: PluginRegistry) {
    this.#machine = machine;
    this.#settings = settings;
    this.#server = server;
    this.#plugins = plugins;
    this.#fingerprint = fingerprintNode(machine, settings);
    const { shortcoming } = machine.address();
    // As one event, which the server then knows for a repeat at the next start.
    const troubles = [shortcoming, emptyNetworksOf(this.#fingerprint)].filter(Boolean).join(' ');
    this.#untold = troubles ? [networkNews(troubles)] : [];
  }

  get fingerprint(): NodeFingerprint {
    return this.#fingerprint;
  }

  get meta(): NodeMeta {
    return nodeMeta(this.#settings.Meta, this.#settings.DynamicMeta);
  }

  setDynamicMeta(DynamicMeta: DynamicMeta): Promise<void> {
    this.#settings = { ...this.#settings, DynamicMeta };
    return this.#announceChange();
  }

  /** Rejects if the node cannot be registered. Later changes are retried, until `released` aborts. */
  async open(released: AbortSignal, onChange: () => void): Promise<void> {
    const { lull, clock, log } = this.#machine;
    const reporter = new Reporter({
      subject: `node ${this.#settings.Name}`,
      send: () => this.#send(),
      lull,
      clock,
      log,
      released,
    });
    this.#announceChange = () => {
      this.#measureAgain();
      onChange();
      return reporter.report();
    };
    const stopListening = this.#machine.onChange(() => void this.#announceChange());
    released.addEventListener('abort', stopListening);
    let told = this.#plugins.fingerprint;
    const stopWatchingPlugins = this.#plugins.onChange(() => {
      if (isDeepStrictEqual(told, this.#plugins.fingerprint)) return;
      told = this.#plugins.fingerprint;
      void reporter.report();
    });
    released.addEventListener('abort', stopWatchingPlugins);
    await this.#send();
  }

  async #send(): Promise<void> {
    await this.#server.registerNode({ ...this.#fingerprint, ...this.#plugins.fingerprint });
    for (let news = this.#untold.shift(); news; news = this.#untold.shift()) {
      try {
        await this.#server.recordNodeEvent(this.#settings.ID, news);
      } catch (error) {
        this.#untold.unshift(news);
        throw error;
      }
    }
  }

  #measureAgain(): void {
    const before = this.#fingerprint;
    const after = fingerprintNode(this.#machine, this.#settings);
    this.#fingerprint = after;
    for (const [driver, { HealthDescription }] of Object.entries(after.Drivers)) {
      if (HealthDescription === before.Drivers[driver]?.HealthDescription) continue;
      this.#untold.push({ Subsystem: 'Driver', Message: HealthDescription, Details: { driver } });
    }
    if (ipOf(after) !== ipOf(before)) {
      const { shortcoming } = this.#machine.address();
      this.#untold.push(networkNews(shortcoming ?? `New allocations get the address ${ipOf(after)}.`));
    }
    this.#untold.splice(0, this.#untold.length - MAX_UNTOLD_EVENTS);
  }
}

const ipOf = (node: NodeFingerprint): string | undefined => node.Attributes[OWN_ADDRESS];

function emptyNetworksOf({ HostNetworks, NodeResources }: NodeFingerprint): string | undefined {
  const addresses = (NodeResources.NodeNetworks ?? []).flatMap(({ Addresses }) => Addresses ?? []);
  const empty = Object.keys(HostNetworks ?? {}).filter((name) => !addresses.some(({ Alias }) => Alias === name));
  return empty.length > 0 ? `No address of this machine is in host_network "${empty.join('", "')}".` : undefined;
}

const networkNews = (Message: string): News => ({ Subsystem: 'Network', Message, Details: null });
