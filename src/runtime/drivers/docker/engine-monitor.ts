import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import { MILLISECOND, type Nanos, SECOND } from '../../../base/time.ts';
import type { Bridge } from '../../host/address.ts';
import { nodeBlockIn } from '../../host/node-block.ts';
import { endsWithin, sleep } from '../../waiting.ts';
import type { DriverHealth } from '../driver.ts';
import { type Engine, EngineRefusal, EngineUnreachable } from './engine.ts';

/** A healthy engine answers in a few milliseconds. The agent starts without a slower one, and takes it on later. */
const LONGEST_WAIT_AT_START: Nanos = 500 * MILLISECOND;
/** No event tells of an engine that has frozen, so it is asked. */
const PROBE_INTERVAL: Nanos = 3 * SECOND;
const PROBE_TIMEOUT: Nanos = 5 * SECOND;

interface Findings {
  readonly health: DriverHealth;
  readonly bridge: Bridge | undefined;
  /** Undefined until it has answered. */
  readonly isPodman?: boolean;
}

const NO_FINDINGS: Findings = {
  health: { state: 'undetected', description: 'The engine has not answered yet' },
  bridge: undefined,
};

interface Version {
  readonly Version: string;
  readonly Os: string;
  readonly Components?: readonly { readonly Name: string }[];
}

export interface BridgeNetwork {
  readonly IPAM?: {
    readonly Config?:
      | readonly { readonly Subnet?: string; readonly Gateway?: string; readonly IPRange?: string }[]
      | null;
  };
  readonly Options?: Readonly<Record<string, string>> | null;
}

/** Knows whether there is an engine, and notices when it starts, stops or freezes. */
export class EngineMonitor {
  readonly engine: Engine;
  readonly #clock: Clock;
  readonly #closed = new AbortController();
  #findings = NO_FINDINGS;
  #firstProbe = Promise.resolve();
  readonly #listeners: (() => Promise<void> | void)[] = [];

  constructor(engine: Engine, clock: Clock) {
    this.engine = engine;
    this.#clock = clock;
  }

  get health(): DriverHealth {
    return this.#findings.health;
  }

  /** The last that was seen: a bridge outlives its engine. */
  get bridge(): Bridge | undefined {
    return this.#findings.bridge;
  }

  /** It has been looked for, and has never been there. */
  get isMissing(): boolean {
    return (
      this.#findings !== NO_FINDINGS && this.#findings.isPodman === undefined && this.health.state === 'undetected'
    );
  }

  /** Resolves once it has been looked for, which `open` may not have waited for. */
  get firstProbe(): Promise<void> {
    return this.#firstProbe;
  }

  /** Its socket may stand where Docker's is expected. */
  get isPodman(): boolean {
    return this.#findings.isPodman ?? false;
  }

  async open(): Promise<void> {
    this.#firstProbe = this.#probe();
    void this.#firstProbe.then(() => this.#keepProbing());
    await endsWithin(this.#clock, LONGEST_WAIT_AT_START, this.#firstProbe);
  }

  onChange(listener: () => Promise<void> | void): void {
    this.#listeners.push(listener);
  }

  close(): void {
    this.#closed.abort();
  }

  async #keepProbing(): Promise<void> {
    while (!this.#closed.signal.aborted) {
      await sleep(this.#clock, PROBE_INTERVAL, this.#closed.signal);
      await this.#probe();
    }
  }

  async #probe(): Promise<void> {
    const findings = await this.#ask().catch((error: unknown): Findings => {
      const isThere = !(error instanceof EngineUnreachable) || error.kind === 'hung';
      return {
        ...this.#findings,
        health: { state: isThere ? 'unhealthy' : 'undetected', description: messageOf(error) },
      };
    });
    if (this.#closed.signal.aborted || isDeepStrictEqual(findings, this.#findings)) return;
    this.#findings = findings;
    for (const listener of this.#listeners) await listener();
  }

  async #ask(): Promise<Findings> {
    const options = { signal: this.#closed.signal, timeout: PROBE_TIMEOUT };
    const network = await this.engine
      .call<BridgeNetwork>('GET', '/networks/bridge', options)
      .catch((error: unknown) => {
        if (error instanceof EngineRefusal) return {};
        throw error;
      });
    // To tell its version the engine starts other programs, so it is asked only when it has been away.
    if (this.health.state === 'healthy' && (this.isPodman || isDeepStrictEqual(bridgeOf(network), this.bridge)))
      return this.#findings;
    const { Version, Os, Components = [] } = await this.engine.call<Version>('GET', '/version', options);
    const isPodman = Components.some(({ Name }) => Name.startsWith('Podman'));
    // Podman's bridge comes and goes with its containers, so no task can be given its address.
    const bridge = isPodman ? undefined : bridgeOf(network);
    const attributes = {
      version: Version,
      os_type: Os,
      'privileged.enabled': 'true',
      'volumes.enabled': 'true',
      ...(bridge && { bridge_ip: bridge.gateway }),
    };
    return { health: { state: 'healthy', description: 'Healthy', attributes }, bridge, isPodman };
  }
}

/** An engine that has run no container yet names no gateway. It is then the subnet's first address. */
export function bridgeOf({ IPAM, Options }: BridgeNetwork): Bridge | undefined {
  const range = IPAM?.Config?.find(({ Subnet }) => Subnet?.includes('.'));
  const gateway =
    range?.Gateway || range?.Subnet?.replace(/(\d+)\/\d+$/, (_, last: string) => String(Number(last) + 1));
  // With a range of the owner's choosing, containers could be anywhere in the subnet.
  const spareBlock = range?.IPRange ? undefined : nodeBlockIn(range?.Subnet ?? '');
  return gateway
    ? { gateway, device: Options?.['com.docker.network.bridge.name'] ?? 'docker0', spareBlock }
    : undefined;
}
