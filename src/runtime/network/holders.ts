import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { AllocatedPort } from '../../model/allocations/allocated-resources.ts';
import type { NamespaceMode } from '../../model/services/network.ts';
import { thisPlatform } from '../../system/platform/this-platform.ts';
import { portBindings } from '../drivers/docker/container-network.ts';
import { ALLOCATION_LABEL, CLUSTER_LABEL } from '../drivers/docker/container-spec.ts';
import { type Engine, EngineRefusal, EngineUnreachable, isRefusal, unlessGone } from '../drivers/docker/engine.ts';
import type { EngineMonitor } from '../drivers/docker/engine-monitor.ts';
import { obstacleToBridge } from './bridge-offer.ts';
import { HOLDER_IMAGE, HOLDER_PROGRAM, holderArchive } from './holder-image.ts';

/** A running container that does nothing but keep a network namespace in being. */
export interface Holder {
  readonly id: string;
  readonly namespacePath: string;
  /** This and the next two are empty where it has no such thing. */
  readonly address: string;
  readonly addressIPv6: string;
  readonly gateway: string;
  readonly hostname: string;
}

export interface HolderOrder {
  readonly allocationId: string;
  readonly mode: NamespaceMode;
  readonly hostname: string;
  readonly ports: readonly AllocatedPort[];
}

interface Inspection {
  readonly Id: string;
  readonly Config: { readonly Hostname: string };
  readonly State: { readonly Running: boolean; readonly Pid: number };
  readonly NetworkSettings: {
    readonly SandboxKey?: string;
    readonly Networks?: Readonly<Record<string, Partial<Record<Attachment, string>>>> | null;
  };
}

type Attachment = 'IPAddress' | 'GlobalIPv6Address' | 'Gateway';

/** No task's container can have this name, since theirs have a hyphen before the id. */
const nameOf = (allocationId: string): string => `nomadish_network_${allocationId}`;

/** The holders of one engine. Each method asks once, and throws if the engine is away. */
export class Holders {
  readonly #monitor: EngineMonitor;
  readonly #engine: Engine;
  readonly #clusterId: string;
  readonly #closed: AbortSignal;
  #importing: Promise<void> | undefined;

  constructor(monitor: EngineMonitor, clusterId: string, closed: AbortSignal) {
    this.#monitor = monitor;
    this.#engine = monitor.engine;
    this.#clusterId = clusterId;
    this.#closed = closed;
  }

  get obstacleToBridge(): string | undefined {
    return obstacleToBridge(this.#monitor, process.arch);
  }

  /** Undefined unless the allocation has one that runs. */
  async find(allocationId: string, signal: AbortSignal): Promise<Holder | undefined> {
    const found = await unlessGone(
      this.#engine.call<Inspection>('GET', `/containers/${nameOf(allocationId)}/json`, { signal }),
    );
    return found?.State.Running ? holderOf(found) : undefined;
  }

  /** Takes the place of one that has stopped. If it throws, `remove` clears what may be left. */
  async start(order: HolderOrder, signal: AbortSignal): Promise<Holder> {
    const name = nameOf(order.allocationId);
    const body = holderSpec(order, this.#clusterId);
    const create = (): Promise<void> =>
      this.#engine.call('POST', '/containers/create', { query: { name }, body, signal });
    await this.remove(order.allocationId, signal);
    await create().catch(async (error: unknown) => {
      if (!isRefusal(error, 404)) throw error;
      await this.#importImage();
      await create();
    });
    await this.#engine.call('POST', `/containers/${name}/start`, { signal });
    const holder = await this.find(order.allocationId, signal);
    if (!holder) throw new Error(`the container ${name} ended as soon as it started`);
    return holder;
  }

  async remove(allocationId: string, signal: AbortSignal): Promise<void> {
    const query = { force: 'true' };
    await unlessGone(this.#engine.call('DELETE', `/containers/${nameOf(allocationId)}`, { query, signal }));
  }

  async untilStopped(id: string, signal: AbortSignal): Promise<void> {
    await unlessGone(this.#engine.call('POST', `/containers/${id}/wait`, { signal, timeout: Infinity }));
  }

  /** The `resolv.conf` that the engine gave it. Only the engine knows which servers its containers can reach. */
  resolverText({ id }: Holder, signal: AbortSignal): Promise<string> {
    const query = { path: '/etc/resolv.conf' };
    return this.#engine.stream('GET', `/containers/${id}/archive`, { query, signal }, onlyFileIn);
  }

  /** For a container that has all its files from mounts, and so needs no more than the holder's image. */
  async ensureImage(signal: AbortSignal): Promise<void> {
    const image = await unlessGone(this.#engine.call<object>('GET', `/images/${HOLDER_IMAGE}/json`, { signal }));
    if (!image) await this.#importImage();
  }

  /** Allocations that start together share one import. */
  #importImage(): Promise<void> {
    this.#importing ??= importImage(this.#engine, this.#closed).finally(() => {
      this.#importing = undefined;
    });
    return this.#importing;
  }
}

/** An engine that is away comes back. Podman keeps a dead holder until the tasks that were in it have been removed. */
export const isWorthWaitingOut = (error: unknown): boolean =>
  error instanceof EngineUnreachable || (error instanceof EngineRefusal && /dependent containers/.test(error.message));

function holderOf({ Id, Config, State, NetworkSettings }: Inspection): Holder {
  const [attached] = Object.values(NetworkSettings.Networks ?? {});
  return {
    id: Id,
    // The engine's own name for it ends with the container, whereas a pid may come to be another's.
    namespacePath: NetworkSettings.SandboxKey || (thisPlatform().networkNamespaceOf(State.Pid) ?? ''),
    address: attached?.IPAddress ?? '',
    addressIPv6: attached?.GlobalIPv6Address ?? '',
    gateway: attached?.Gateway ?? '',
    hostname: Config.Hostname,
  };
}

function holderSpec({ allocationId, mode, hostname, ports }: HolderOrder, clusterId: string): object {
  const bindings = portBindings(mode === 'bridge' ? ports : []);
  return {
    Image: HOLDER_IMAGE,
    Cmd: [HOLDER_PROGRAM],
    Hostname: hostname,
    // A container's first process ignores any other, and would hold up an engine that is shutting down.
    StopSignal: 'SIGKILL',
    Labels: { [ALLOCATION_LABEL]: allocationId, [CLUSTER_LABEL]: clusterId },
    ExposedPorts: Object.fromEntries(Object.keys(bindings).map((port) => [port, {}])),
    HostConfig: {
      NetworkMode: mode,
      PortBindings: bindings,
      CapDrop: ['ALL'],
      ReadonlyRootfs: true,
      LogConfig: { Type: 'none' },
    },
  };
}

async function importImage(engine: Engine, signal: AbortSignal): Promise<void> {
  const { Arch } = await engine.call<{ Arch: string }>('GET', '/version', { signal });
  const request = {
    query: { fromSrc: '-', repo: HOLDER_IMAGE },
    headers: { 'Content-Type': 'application/x-tar' },
    body: Readable.from([await holderArchive(Arch)]),
    signal,
  };
  const progress = await engine.stream('POST', '/images/create', request, text);
  // The status line has gone out before the work begins.
  const [, failure] = /"error":\s*("(?:[^"\\]|\\.)+")/.exec(progress) ?? [];
  if (failure) throw new EngineRefusal(500, `cannot import ${HOLDER_IMAGE}: ${JSON.parse(failure)}`);
}

async function onlyFileIn(archive: IncomingMessage): Promise<string> {
  const { default: tar } = await import('tar-stream');
  const entries = tar.extract();
  let contents = Promise.resolve('');
  entries.on('entry', (_header, entry, next) => {
    contents = text(entry);
    contents.then(() => next(), next);
  });
  await pipeline(archive, entries);
  return contents;
}
