import type { RequestListener } from 'node:http';
import { hostname } from 'node:os';
import { hostAndPort } from '../../base/address.ts';
import { withoutTokens } from '../../http/acls-off.ts';
import { type Gate, networkGate } from '../../http/gate.ts';
import type { AgentEnvironment } from '../../model/cluster/local-cluster.ts';
import { advertiseNodes, type NodeApi } from '../../server/nodes/nodes.ts';
import type { Server } from '../../server/server.ts';
import { putSetting, settingOf } from '../../server/settings.ts';
import { isLoopback, type ListenerSettings } from '../config/listener.ts';
import { ANY_PORT, LOOPBACK_OF, listenOnPort, type PortListener } from './listeners.ts';
import { loadTls, type ServerTls } from './tls.ts';

const NOMAD_PORT = 4646;

/** The TCP listener. It keeps its port from one start to the next, so that a saved NOMAD_ADDR stays good. */
export class NetworkListener {
  readonly #server: Server;
  readonly #settings: ListenerSettings;
  readonly #tls: ServerTls | undefined;
  #listener: PortListener | undefined;

  constructor(server: Server, settings: ListenerSettings) {
    this.#server = server;
    this.#settings = settings;
    this.#tls = settings.tls && loadTls(settings.tls);
  }

  /** As any client is told it. */
  get address(): { readonly host: string; readonly port: number } {
    const { host, advertised } = this.#settings;
    return { host: advertised?.host ?? (LOOPBACK_OF[host] ? hostname() : host), port: advertised?.port ?? this.#port };
  }

  get nodeApi(): NodeApi {
    return { HTTPAddr: hostAndPort(this.address), TLSEnabled: this.#tls !== undefined };
  }

  /** For a client on this machine. */
  get url(): string {
    return `${this.#scheme}://${hostAndPort({ host: this.#ownHost, port: this.#port })}`;
  }

  get environment(): Omit<AgentEnvironment, 'NOMAD_TOKEN'> {
    return { NOMAD_ADDR: this.url, ...this.#tls?.environmentFor(this.#ownHost) };
  }

  get gate(): Gate {
    const { host, advertised, hasAcls } = this.#settings;
    const names = [
      'localhost',
      ...(isLoopback(host) ? [] : [hostname().toLowerCase()]),
      ...(advertised ? [advertised.host] : []),
      ...(this.#tls?.hostNames ?? []),
    ];
    const gate = networkGate(names, this.#scheme);
    return hasAcls ? gate : withoutTokens(gate);
  }

  /** What the owner should know of the risk that these settings take. */
  get warning(): string | undefined {
    const { host, hasAcls, tls } = this.#settings;
    if (!hasAcls) {
      const anyone = tls?.verifiesClients ? 'whoever has a client certificate' : 'any user or task on this machine';
      return `ACLs are off: ${anyone} can start programs as you, through ${this.url}.`;
    }
    if (tls || isLoopback(host)) return undefined;
    return `The API listens on ${host} without TLS: tokens and secrets cross the network in the clear.`;
  }

  /** Starts to listen, or moves. If the port cannot be had, nothing changes. */
  async listen(handle: RequestListener, port: number | undefined): Promise<void> {
    const previous = this.#listener;
    if (previous && previous.port === port) return;
    const { host, limits } = this.#settings;
    const choices = port === undefined ? [settingOf(this.#server, 'httpPort') ?? NOMAD_PORT, ANY_PORT] : [port];
    this.#listener = await listenOnPort(host, choices, handle, { limits, tls: this.#tls?.options });
    await Promise.all([
      previous?.close(),
      putSetting(this.#server, 'httpPort', this.#listener.port),
      advertiseNodes(this.#server, this.nodeApi),
    ]);
  }

  async close(): Promise<void> {
    await this.#listener?.close();
  }

  get #port(): number {
    return this.#listener?.port ?? 0;
  }

  get #scheme(): 'http' | 'https' {
    return this.#tls ? 'https' : 'http';
  }

  get #ownHost(): string {
    return LOOPBACK_OF[this.#settings.host] ?? this.#settings.host;
  }
}
