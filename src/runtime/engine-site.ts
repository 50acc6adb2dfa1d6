import { type DockerOptions, dockerDriver } from './drivers/docker/docker-driver.ts';
import { Engine } from './drivers/docker/engine.ts';
import { EngineMonitor } from './drivers/docker/engine-monitor.ts';
import type { Driver } from './drivers/driver.ts';
import { type Bridge, defaultAddress, type HostAddress } from './host/address.ts';
import type { Firewall } from './network/firewall.ts';
import { Holders } from './network/holders.ts';

/** What follows from a Docker endpoint. The nodes that name the same one share it. */
export interface EngineSite {
  readonly engine: Engine;
  readonly driver: Driver;
  readonly holders: Holders;
  address(): HostAddress;
  /** Calls back when the address or the driver's health has changed. Returns a way to stop. */
  onChange(listener: () => void): () => void;
}

export interface EngineSiteOptions extends Omit<DockerOptions, 'engine' | 'health'> {
  /** The address that the operator chose, if any. Otherwise it follows the engine's bridge. */
  chosenAddress(bridge: Bridge | undefined): HostAddress | undefined;
  readonly firewall: Firewall;
  /** Ends the probing. */
  readonly closed: AbortSignal;
}

export async function openEngineSite(endpoint: string, options: EngineSiteOptions): Promise<EngineSite> {
  const { chosenAddress, firewall, closed, ...tools } = options;
  const engine = new Engine(endpoint, tools.clock);
  const monitor = new EngineMonitor(engine, tools.clock);
  const listeners = new Set<() => void>();
  closed.throwIfAborted();
  closed.addEventListener('abort', () => monitor.close());

  await monitor.open();
  const chosen = chosenAddress(monitor.bridge);
  const findAddress = async (): Promise<HostAddress> => chosen ?? defaultAddress(monitor.bridge, firewall);
  let address = await findAddress();
  monitor.onChange(async () => {
    address = await findAddress();
    for (const listener of listeners) listener();
  });
  return {
    engine,
    driver: dockerDriver({ ...tools, engine, health: () => monitor.health }),
    holders: new Holders(engine, tools.clusterId, closed),
    address: () => address,
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
