import type { IncomingMessage } from 'node:http';
import { formatDuration, type Nanos, SECOND } from '../../base/time.ts';
import { RELAY_IS_READY } from '../../model/services/dns-relay.ts';
import { type Engine, EngineRefusal, EngineUnreachable, unlessGone } from '../drivers/docker/engine.ts';
import { frames } from '../drivers/docker/log-frames.ts';

/** From its container's start. It takes a fraction of a second, and tasks wait for it. */
const LONGEST_START: Nanos = 15 * SECOND;

/** The relay's address on each network that it is on, by the network's name. */
export type Addresses = ReadonlyMap<string, string>;

interface Inspection {
  readonly State: { readonly Running: boolean };
  readonly NetworkSettings: { readonly Networks?: Readonly<Record<string, { readonly IPAddress?: string }>> | null };
}

/** The engine's routes for one cluster's DNS relay. Each method asks once, and throws if the engine is away. */
export class RelayContainer {
  readonly #engine: Engine;
  readonly #name: string;
  readonly #path: string;
  readonly #signal: AbortSignal;

  constructor(engine: Engine, clusterId: string, closed: AbortSignal) {
    this.#engine = engine;
    this.#name = `nomadish_dns_${clusterId}`;
    this.#path = `/containers/${this.#name}`;
    this.#signal = closed;
  }

  /** Undefined unless it runs. */
  async find(): Promise<Addresses | undefined> {
    const found = await unlessGone(
      this.#engine.call<Inspection>('GET', `${this.#path}/json`, { signal: this.#signal }),
    );
    if (!found?.State.Running) return undefined;
    const networks = Object.entries(found.NetworkSettings.Networks ?? {});
    return new Map(networks.map(([name, { IPAddress = '' }]) => [name, IPAddress]));
  }

  /** Takes the place of one that has stopped, and resolves once it listens. */
  async start(body: object): Promise<void> {
    const signal = this.#signal;
    await this.remove();
    try {
      await this.#engine.call('POST', '/containers/create', { query: { name: this.#name }, body, signal });
      await this.#engine.call('POST', `${this.#path}/start`, { signal });
      await this.#untilReady();
    } catch (error) {
      await this.remove();
      throw error;
    }
  }

  /** With no `address`, or where the engine lets none be chosen, it gets the next that is free. */
  async join(network: string, address: string | undefined): Promise<void> {
    const body = { Container: this.#name, EndpointConfig: address && { IPAMConfig: { IPv4Address: address } } };
    await this.#changeNetwork(network, 'connect', body).catch((error: unknown) => {
      if (!address || !(error instanceof EngineRefusal)) throw error;
      return this.join(network, undefined);
    });
  }

  async leave(network: string): Promise<void> {
    await unlessGone(this.#changeNetwork(network, 'disconnect', { Container: this.#name }));
  }

  async remove(): Promise<void> {
    await unlessGone(this.#engine.call('DELETE', this.#path, { query: { force: 'true' }, signal: this.#signal }));
  }

  async untilStopped(signal: AbortSignal): Promise<void> {
    await unlessGone(this.#engine.call('POST', `${this.#path}/wait`, { signal, timeout: Infinity }));
  }

  async #untilReady(): Promise<void> {
    const query = { follow: 'true', stdout: 'true', stderr: 'true' };
    const request = { query, signal: this.#signal, timeout: LONGEST_START };
    const complaint = await this.#engine.stream('GET', `${this.#path}/logs`, request, complaintIn).catch((error) => {
      // If it is the engine that is silent, that shows when the relay is removed.
      const isLate = error instanceof EngineUnreachable && error.kind === 'hung';
      throw isLate ? new Error(`it was not ready within ${formatDuration(LONGEST_START)}`) : error;
    });
    if (complaint !== undefined) throw new Error(`it ended as soon as it started: ${complaint}`);
  }

  #changeNetwork(network: string, action: string, body: object): Promise<void> {
    return this.#engine.call('POST', `/networks/${encodeURIComponent(network)}/${action}`, {
      body,
      signal: this.#signal,
    });
  }
}

/** Undefined once it has said that it is ready. If it ends first, the line that says why. */
async function complaintIn(log: IncomingMessage): Promise<string | undefined> {
  let said = '';
  for await (const batch of frames(log)) {
    said += batch.map(({ data }) => data).join('');
    if (said.split(/^/m).includes(RELAY_IS_READY)) return undefined;
  }
  return /^.*error.*:.*$/im.exec(said)?.[0] ?? said.trim().split('\n')[0];
}
