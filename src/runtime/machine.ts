import { join } from 'node:path';
import type { Clock } from '../base/clock.ts';
import { remember } from '../base/collections.ts';
import { messageOf } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import type { Capacity } from '../model/allocations/allocated-resources.ts';
import type { HostNetwork } from '../model/nodes/node.ts';
import type { NodeVolume } from '../model/volumes/host-volume.ts';
import type { Platform } from '../system/platform/platform.ts';
import { thisPlatform } from '../system/platform/this-platform.ts';
import { type ArtifactPolicy, type ArtifactSettings, artifactPolicy } from './artifacts/settings.ts';
import type { EngineLocation } from './drivers/docker/engine.ts';
import { dockerAt, findDocker } from './drivers/docker/find-engine.ts';
import type { Driver } from './drivers/driver.ts';
import { openProcessDrivers } from './drivers/process-drivers.ts';
import { type EngineSite, openEngineSite } from './engine-site.ts';
import { makeFolder } from './folders.ts';
import { addressOfInterface, type Bridge, type HostAddress } from './host/address.ts';
import { watchForRoom } from './host/disk-watch.ts';
import { type HostFacts, measureHost } from './host/facts.ts';
import type { PlanKeeper } from './mesh/plan-keeper.ts';
import { proxyDriver } from './mesh/proxy-driver.ts';
import { PROXY_DRIVER } from './mesh/proxy-task.ts';
import type { NameRelay } from './names/name-relay.ts';
import { RelayDesk, type ServeNames } from './names/relay-desk.ts';
import { Firewall } from './network/firewall.ts';
import type { Holders } from './network/holders.ts';
import { isAttended } from './orphans.ts';
import { Turnstile } from './turnstile.ts';
import { type VaultOffer, vaultOffer } from './vault/offer.ts';
import type { VaultSettings } from './vault/settings.ts';
import { sharedController } from './waiting.ts';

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
  /** False for a node that was removed, and will not come back for its containers. */
  readonly hasNode?: (nodeId: string) => boolean;
  /** For nodes that name no engine of their own. It comes before what the Docker CLI would use. */
  readonly dockerHost?: string | undefined;
  readonly networkInterface?: string | undefined;
  readonly hostNetworks?: readonly HostNetwork[] | undefined;
  readonly hostVolumes?: readonly NodeVolume[] | undefined;
  readonly reserved?: Partial<Reserved> | undefined;
  readonly dynamicPorts?: Partial<PortRange> | undefined;
  readonly artifacts?: Partial<ArtifactSettings> | undefined;
  readonly vault?: VaultSettings | undefined;
  /** Without it, tasks keep the name servers of their engine. */
  readonly serveNames?: ServeNames;
  /** The agent's own. */
  readonly environment: Readonly<Record<string, string | undefined>>;
  readonly clock: Clock;
  readonly log: Log;
}

/** What all local nodes share. */
export interface Machine extends Pick<MachineOptions, 'allocationsFolder' | 'clock' | 'log'> {
  readonly platform: Platform;
  readonly facts: HostFacts;
  readonly hostNetworks: readonly HostNetwork[];
  readonly hostVolumes: readonly NodeVolume[];
  readonly reserved: Reserved;
  readonly dynamicPorts: PortRange;
  readonly artifacts: ArtifactPolicy;
  readonly vault: VaultOffer;
  readonly drivers: ReadonlyMap<string, Driver>;
  readonly holders: Holders;
  readonly nameRelay: NameRelay | undefined;
  readonly firewall: Firewall;
  /** One for each Connect proxy that runs. */
  readonly planKeepers: Set<PlanKeeper>;
  address(): HostAddress;
  /** Where tasks reach the agent: `address`, unless other machines are meant to reach that. */
  innerAddress(): HostAddress;
  /** Calls back when the address, the free disk or a driver's health has changed. Returns a way to stop. */
  onChange(listener: () => void): () => void;
  /** The same machine, with the Docker driver and the address that this endpoint gives. */
  withEngineAt(endpoint: string): Promise<Machine>;
  /** To be awaited before work that blocks for a millisecond or more. */
  takeTurn(): Promise<void>;
  /** The same in a queue of its own, since a stop has a deadline and must not wait for a thousand starts. */
  takeTurnToStop(): Promise<void>;
  /** Resolves at once, unless tasks are queueing to start or to stop. Then it waits for a batch of them. */
  lull(): Promise<void>;
  /** Close its nodes first. */
  close(): void;
}

/** Others may pass through, as a task's user must, but not list it. */
const PASSABLE = 0o711;

export const defaultEngine = ({
  dockerHost,
  environment,
}: Pick<MachineOptions, 'dockerHost' | 'environment'>): EngineLocation =>
  dockerHost ? dockerAt(dockerHost) : findDocker(environment);

export async function openMachine(options: MachineOptions): Promise<Machine> {
  const { allocationsFolder, clusterId, networkInterface, reserved, environment, clock, log } = options;
  makeFolder(allocationsFolder, PASSABLE);
  const platform = thisPlatform();
  let facts = measureHost(platform, allocationsFolder);
  const [starts, stops] = [new Turnstile(), new Turnstile()];
  const [takeTurn, takeTurnToStop] = [starts.takeTurn, stops.takeTurn];
  const ofProcesses = await openProcessDrivers(
    { platform, environment, clock, log, takeTurn, takeTurnToStop },
    allocationsFolder,
  );
  const closed = sharedController();
  const roomListeners = new Set<() => void>();
  watchForRoom(allocationsFolder, facts.freeDiskMb, { clock, closed: closed.signal }, (freeDiskMb) => {
    facts = { ...facts, freeDiskMb };
    for (const listener of roomListeners) listener();
  }).catch((error) => log.warn(`Cannot measure the disk: ${messageOf(error)}`));
  const markerFile = join(allocationsFolder, '.firewall');
  const dynamicPorts = { min: options.dynamicPorts?.min ?? 20_000, max: options.dynamicPorts?.max ?? 32_000 };
  const firewall = new Firewall({ clusterId, markerFile, dynamicPorts, searchPath: environment.PATH, log });
  const isLookedAfter = (id: string): boolean => isAttended(allocationsFolder, id, options.hasNode);
  const { serveNames } = options;
  const folder = join(allocationsFolder, '.names');
  const desk = serveNames && new RelayDesk({ folder, serveNames, isAttended: isLookedAfter, closed: closed.signal });
  const sites = new Map<string, Promise<EngineSite>>();
  let chosen: HostAddress | undefined;
  const chosenAddress = (bridge: Bridge | undefined): HostAddress | undefined => {
    if (networkInterface) chosen ??= addressOfInterface(networkInterface, bridge);
    return chosen;
  };

  async function withEngine(location: EngineLocation): Promise<Machine> {
    const tools = {
      clusterId,
      facts,
      environment,
      clock,
      log,
      chosenAddress,
      firewall,
      closed: closed.signal,
      isAttended: isLookedAfter,
      desk,
    };
    const { driver, podmanDriver, holders, nameRelay, address, innerAddress, onChange } = await remember(
      sites,
      location.hosts.join(' '),
      () => openEngineSite(location, tools),
    );
    const proxy = proxyDriver({ sandbox: ofProcesses.exec, container: driver, holders, clock });
    return {
      ...shared,
      get facts() {
        return facts;
      },
      drivers: new Map(Object.entries({ ...ofProcesses, docker: driver, podman: podmanDriver, [PROXY_DRIVER]: proxy })),
      holders,
      nameRelay,
      address,
      innerAddress,
      onChange(listener) {
        const stopListening = onChange(listener);
        roomListeners.add(listener);
        return () => {
          stopListening();
          roomListeners.delete(listener);
        };
      },
    };
  }

  const shared = {
    allocationsFolder,
    clock,
    log,
    platform,
    hostNetworks: options.hostNetworks ?? [],
    hostVolumes: options.hostVolumes ?? [],
    reserved: {
      cpuMhz: reserved?.cpuMhz ?? 0,
      memoryMb: reserved?.memoryMb ?? 0,
      diskMb: reserved?.diskMb ?? 0,
      ports: reserved?.ports ?? '',
    },
    dynamicPorts,
    artifacts: artifactPolicy(options.artifacts, environment),
    vault: await vaultOffer(options.vault),
    firewall,
    planKeepers: new Set<PlanKeeper>(),
    withEngineAt: (endpoint: string) => withEngine(dockerAt(endpoint)),
    takeTurn,
    takeTurnToStop,
    lull: async () => void (await Promise.all([starts.lull(), stops.lull()])),
    close: () => closed.abort(),
  };
  try {
    return await withEngine(defaultEngine(options));
  } catch (error) {
    closed.abort();
    throw error;
  }
}
