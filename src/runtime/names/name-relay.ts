import { existsSync, realpathSync } from 'node:fs';
import type { Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { DEFAULT_NETWORK } from '../../model/services/name-servers.ts';
import { EngineUnreachable, unlessGone } from '../drivers/docker/engine.ts';
import { type BridgeNetwork, bridgeOf, type EngineMonitor } from '../drivers/docker/engine-monitor.ts';
import { obstacleToListening } from '../host/address.ts';
import { obstacleToOwnNode } from '../host/own-node.ts';
import type { Holders } from '../network/holders.ts';
import { type Addresses, RelayContainer } from './relay-container.ts';
import type { RelayDesk } from './relay-desk.ts';
import { relaySpec } from './relay-spec.ts';

/** A hundred tasks that start together must not each wait for the same failure. */
const REST_AFTER_FAILURE: Nanos = 5 * SECOND;

export interface RelayTools {
  readonly desk: RelayDesk;
  readonly clusterId: string;
  readonly clock: Clock;
  readonly log: Log;
  readonly closed: AbortSignal;
}

interface Network extends BridgeNetwork {
  readonly Name: string;
  readonly Driver: string;
  readonly Internal?: boolean;
}

/**
 * The name server of one engine's tasks: a container that runs for as long as an allocation uses it. It has port 53
 * of an address of its own, so it needs no root, and is in nobody's way on the host.
 */
export class NameRelay {
  readonly #monitor: EngineMonitor;
  readonly #holders: Holders;
  readonly #tools: RelayTools;
  readonly #container: RelayContainer;
  #failure: { readonly error: unknown; readonly until: Nanos } | undefined;

  constructor(monitor: EngineMonitor, holders: Holders, tools: RelayTools) {
    this.#monitor = monitor;
    this.#holders = holders;
    this.#tools = tools;
    this.#container = new RelayContainer(monitor.engine, tools.clusterId, tools.closed);
    // Its last user may have ended while the engine was away.
    const tidyIfThere = (): void => void (monitor.health.state === 'healthy' && this.#tidy());
    monitor.onChange(tidyIfThere);
    tidyIfThere();
  }

  /** The host's end of the default network, if the engine has been seen. */
  get gateway(): string | undefined {
    return this.#monitor.bridge?.gateway;
  }

  /** Starts the relay if need be. Undefined if there is no such network. Throws why its tasks cannot be served. */
  addressOn(networkName: string, allocationId: string, unwanted: AbortSignal): Promise<string | undefined> {
    return this.#inTurn(async (engine) => {
      const { desk } = this.#tools;
      const gateway = await this.#usableGateway();
      const network = await this.#network(networkName);
      if (!network) return undefined;
      assertReachable(network);
      // Once the allocation has ended, nobody would take the claim back.
      unwanted.throwIfAborted();
      desk.claim(allocationId, { engine, network: network.Name });
      await desk.open();
      const addresses = (await this.#container.find()) ?? (await this.#start(gateway));
      if (addresses.has(network.Name)) return addresses.get(network.Name);
      await this.#container.join(network.Name, await lastAddressOf(network));
      return (await this.#running()).get(network.Name);
    });
  }

  untilStopped(signal: AbortSignal): Promise<void> {
    return this.#container.untilStopped(signal);
  }

  /** Resolves once what only that allocation needed is gone. */
  async release(allocationId: string): Promise<void> {
    if (this.#tools.desk.release(allocationId)) await this.#tidy();
  }

  /** `work` is given a name for the engine that does not depend on the way to its socket. */
  async #inTurn<Result>(work: (engine: string) => Promise<Result>): Promise<Result> {
    await this.#monitor.firstProbe;
    const socket = this.#monitor.engine.host.replace(/^unix:\/\//, '');
    const engine = existsSync(socket) ? realpathSync(socket) : socket;
    return this.#tools.desk.inTurn(engine, () => work(engine));
  }

  #usableGateway(): Promise<string> {
    // The engine may have come up since it was last looked for.
    const find = async (): Promise<string | undefined> =>
      this.gateway ?? bridgeOf((await this.#network(DEFAULT_NETWORK)) ?? {})?.gateway;
    return gatewayForRelay(this.#monitor, find);
  }

  #network(name: string): Promise<Network | undefined> {
    const path = `/networks/${encodeURIComponent(name)}`;
    return unlessGone(this.#monitor.engine.call<Network>('GET', path, { signal: this.#tools.closed }));
  }

  async #start(gateway: string): Promise<Addresses> {
    const { desk, clusterId, clock, closed } = this.#tools;
    if (this.#failure && clock.elapsed() < this.#failure.until) throw this.#failure.error;
    try {
      const site = { clusterId, gateway, socketFolder: desk.socketFolder };
      const [spec] = await Promise.all([relaySpec(site), this.#holders.ensureImage(closed)]);
      await this.#container.start(spec);
      return await this.#running();
    } catch (cause) {
      if (cause instanceof EngineUnreachable) throw cause;
      const error = new Error(`the DNS relay cannot start: ${messageOf(cause)}`, { cause });
      this.#failure = { error, until: clock.elapsed() + REST_AFTER_FAILURE };
      throw error;
    }
  }

  async #running(): Promise<Addresses> {
    const addresses = await this.#container.find();
    if (!addresses) throw new Error('the DNS relay has stopped');
    return addresses;
  }

  /** A network that the relay stayed on could not be removed by its owner. */
  async #tidy(): Promise<void> {
    const { desk, log, closed } = this.#tools;
    if (!desk.hasBeenUsed) return;
    await this.#inTurn(async (engine) => {
      const wanted = desk.networksClaimedOn(engine);
      if (wanted.size === 0) return this.#container.remove();
      for (const network of (await this.#container.find())?.keys() ?? [])
        if (network !== DEFAULT_NETWORK && !wanted.has(network)) await this.#container.leave(network);
    }).catch((error: unknown) => {
      if (!closed.aborted && !(error instanceof EngineUnreachable))
        log.warn(`Cannot tidy the DNS relay: ${messageOf(error)}`);
    });
  }
}

/** Throws why the engine can have no relay. Where the host is not on its bridge, neither can reach the other's addresses. */
export async function gatewayForRelay(
  { isPodman }: Pick<EngineMonitor, 'isPodman'>,
  findGateway: () => Promise<string | undefined>,
): Promise<string> {
  const obstacle = obstacleToOwnNode();
  if (obstacle) throw new Error(obstacle);
  if (isPodman) throw new Error('the engine is Podman');
  const gateway = await findGateway();
  if (!gateway || (await obstacleToListening(gateway, 0))) throw new Error("this host is not on Docker's bridge");
  return gateway;
}

/** Other drivers' networks reach beyond this machine, and the relay would be a way out of an internal one. */
function assertReachable({ Name, Driver, Internal, Options }: Network): void {
  if (Driver !== 'bridge') throw new Error(`the network "${Name}" is of type ${Driver}, and not a bridge`);
  if (Internal) throw new Error(`the network "${Name}" is internal`);
  if (Options?.['com.docker.network.bridge.enable_icc'] === 'false')
    throw new Error(`the network "${Name}" keeps its containers from reaching each other`);
}

/** Jobs choose their `ipv4_address` from the start of a subnet, where the engine would put the relay too. */
async function lastAddressOf({ IPAM }: Network): Promise<string | undefined> {
  const subnet = IPAM?.Config?.find(({ Subnet }) => Subnet?.includes('.'))?.Subnet;
  if (!subnet) return undefined;
  const { default: ipaddr } = await import('ipaddr.js');
  const broadcast = ipaddr.IPv4.broadcastAddressFromCIDR(subnet).toString();
  return broadcast.replace(/\d+$/, (last) => String(Number(last) - 1));
}
