import type { RequestListener } from 'node:http';
import { hostAndPort } from '../http/routes/agent.ts';
import { advertiseNodes } from '../server/nodes.ts';
import type { Server } from '../server/server.ts';
import { putSetting, settingOf } from '../server/settings.ts';
import { listenOnPort, type PortListener } from './listeners.ts';

const NOMAD_PORT = 4646;
const ANY_PORT = 0;

/** The TCP listener. It keeps its port from one start to the next, so that a saved NOMAD_ADDR stays good. */
export class NetworkListener {
  readonly #server: Server;
  readonly #host: string;
  #listener: PortListener | undefined;

  constructor(server: Server, host: string) {
    this.#server = server;
    this.#host = host;
  }

  get address(): { readonly host: string; readonly port: number } {
    return { host: this.#host, port: this.#listener?.port ?? 0 };
  }

  get url(): string {
    return `http://${hostAndPort(this.address)}`;
  }

  /** Starts to listen, or moves. If the port cannot be had, nothing changes. */
  async listen(handle: RequestListener, port: number | undefined): Promise<void> {
    const previous = this.#listener;
    if (previous && previous.port === port) return;
    const choices = port === undefined ? [settingOf(this.#server, 'httpPort') ?? NOMAD_PORT, ANY_PORT] : [port];
    this.#listener = await listenOnPort(this.#host, choices, handle);
    await Promise.all([
      previous?.close(),
      putSetting(this.#server, 'httpPort', this.#listener.port),
      advertiseNodes(this.#server, hostAndPort(this.address)),
    ]);
  }

  async close(): Promise<void> {
    await this.#listener?.close();
  }
}
