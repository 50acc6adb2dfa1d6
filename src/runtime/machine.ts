import type { Clock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
import type { Capacity } from '../model/allocated-resources.ts';
import { dockerDriver } from './drivers/docker/docker-driver.ts';
import { Engine } from './drivers/docker/engine.ts';
import { EngineMonitor } from './drivers/docker/engine-monitor.ts';
import type { Driver } from './drivers/driver.ts';
import { rawExecDriver } from './drivers/raw-exec/raw-exec-driver.ts';
import { makeFolder } from './folders.ts';
import { addressOfInterface, defaultAddress, type HostAddress } from './host/address.ts';
import { type HostFacts, measureHost } from './host/facts.ts';
import { linuxPlatform } from './host/linux.ts';
import type { Platform } from './host/platform.ts';
import { posixPlatform } from './host/posix.ts';
import { turnstile } from './waiting.ts';

/** What each node keeps back from jobs. */
export interface Reserved extends Capacity {
  /** Ports and ranges, such as `22,8000-8010`. */
  readonly ports: string;
}

export interface PortRange {
  readonly min: number;
  readonly max: number;
}

export interface MachineOptions {
  readonly allocationsFolder: string;
  /** Marks this cluster's containers. */
  readonly clusterId: string;
  readonly networkInterface?: string | undefined;
  readonly reserved?: Partial<Reserved> | undefined;
  readonly dynamicPorts?: Partial<PortRange> | undefined;
  /** The agent's own. */
  readonly environment: Readonly<Record<string, string | undefined>>;
  readonly clock: Clock;
  readonly log: Log;
}

/** What all local nodes share. */
export interface Machine extends Pick<MachineOptions, 'allocationsFolder' | 'clock' | 'log'> {
  readonly platform: Platform;
  readonly facts: HostFacts;
  readonly reserved: Reserved;
  readonly dynamicPorts: PortRange;
  readonly drivers: ReadonlyMap<string, Driver>;
  address(): HostAddress;
  /** Calls back when the address or a driver's health has changed. Returns a way to stop. */
  onChange(listener: () => void): () => void;
  /** To be awaited before work that blocks for a millisecond or more. */
  takeTurn(): Promise<void>;
  /** Close its nodes first. */
  close(): void;
}

/** Others may pass through, as a task's user must, but not list it. */
const PASSABLE = 0o711;

export async function openMachine(options: MachineOptions): Promise<Machine> {
  const { allocationsFolder, clusterId, networkInterface, reserved, dynamicPorts, environment, clock, log } = options;
  makeFolder(allocationsFolder, PASSABLE);
  const platform = process.platform === 'linux' ? linuxPlatform() : posixPlatform();
  const facts = measureHost(platform, allocationsFolder);
  const takeTurn = turnstile();
  const engine = new Engine(environment.DOCKER_HOST, clock);
  const monitor = new EngineMonitor(engine, clock);
  const listeners = new Set<() => void>();

  let address: HostAddress;
  try {
    await monitor.open();
    address = networkInterface
      ? addressOfInterface(networkInterface, monitor.bridge)
      : await defaultAddress(monitor.bridge);
  } catch (error) {
    monitor.close();
    throw error;
  }
  monitor.onChange(async () => {
    if (!networkInterface) address = await defaultAddress(monitor.bridge);
    for (const listener of listeners) listener();
  });

  return {
    allocationsFolder,
    clock,
    log,
    platform,
    facts,
    reserved: {
      cpuMhz: reserved?.cpuMhz ?? 0,
      memoryMb: reserved?.memoryMb ?? 0,
      diskMb: reserved?.diskMb ?? 0,
      ports: reserved?.ports ?? '',
    },
    dynamicPorts: { min: dynamicPorts?.min ?? 20_000, max: dynamicPorts?.max ?? 32_000 },
    drivers: new Map([
      ['raw_exec', rawExecDriver({ platform, environment, clock, log, takeTurn })],
      ['docker', dockerDriver({ engine, health: () => monitor.health, clusterId, facts, clock, log })],
    ]),
    address: () => address,
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    takeTurn,
    close: () => monitor.close(),
  };
}
