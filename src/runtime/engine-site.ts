import { type DockerOptions, dockerDriver } from './drivers/docker/docker-driver.ts';
import { Engine } from './drivers/docker/engine.ts';
import { EngineMonitor } from './drivers/docker/engine-monitor.ts';
import type { Driver } from './drivers/driver.ts';
import { type Bridge, defaultAddress, type HostAddress } from './host/address.ts';

/** What follows from a Docker endpoint. The nodes that name the same one share it. */
export interface EngineSite {
  readonly engine: Engine;
  readonly driver: Driver;
  address(): HostAddress;
  /** Calls back when the address or the driver's health has changed. Returns a way to stop. */
  onChange(listener: () => void): () => void;
}

export interface EngineSiteOptions extends Omit<DockerOptions, 'engine' | 'health'> {
  /** The address that the operator chose, if any. Otherwise it follows the engine's bridge. */
  chosenAddress(bridge: Bridge | undefined): HostAddress | undefined;
  /** Ends the probing. */
  readonly closed: AbortSignal;
}

export async function openEngineSite(endpoint: string, options: EngineSiteOptions): Promise<EngineSite> {
  const { chosenAddress, closed, ...tools } = options;
  const engine = new Engine(endpoint, tools.clock);
  const monitor = new EngineMonitor(engine, tools.clock);
  const listeners = new Set<() => void>();
  closed.throwIfAborted();
  closed.addEventListener('abort', () => monitor.close());

  await monitor.open();
  const chosen = chosenAddress(monitor.bridge);
  let address = chosen ?? (await defaultAddress(monitor.bridge));
  monitor.onChange(async () => {
    address = chosen ?? (await defaultAddress(monitor.bridge));
    for (const listener of listeners) listener();
  });
  return {
    engine,
    driver: dockerDriver({ ...tools, engine, health: () => monitor.health }),
    address: () => address,
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
