import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, readJson, writeJson } from '../files.ts';
import { fileNameOf, makeFolder } from '../folders.ts';
import { shortPathTo } from '../identity/short-paths.ts';
import { whenAborted } from '../waiting.ts';

export const AGENT_SOCKET = 'dns.sock';
const OWNER_ONLY = 0o700;

/** Answers the DNS relay on a new socket at `path`. */
export type ServeNames = (path: string) => Promise<{ close(): unknown }>;

export interface DeskOptions {
  readonly folder: string;
  readonly serveNames: ServeNames;
  isAttended(allocationId: string): boolean;
  readonly closed: AbortSignal;
}

/**
 * What the DNS relays of all engines share: the agent's socket, and which allocations use them on which networks.
 * That is kept on disk, since a task may run on while no agent or node looks after it.
 */
export class RelayDesk {
  /** A relay mounts this, and so sees the next agent's socket too. */
  readonly socketFolder: string;
  readonly #claimsFolder: string;
  readonly #options: DeskOptions;
  readonly #tidiers: (() => Promise<void>)[] = [];
  #opening: Promise<void> | undefined;

  constructor(options: DeskOptions) {
    this.#options = options;
    this.socketFolder = join(options.folder, 'socket');
    this.#claimsFolder = join(options.folder, 'claims');
  }

  /** False until a relay has been asked for, so that other clusters never look for one. */
  get hasBeenUsed(): boolean {
    return namesIn(this.#options.folder).length > 0;
  }

  get claimedNetworks(): ReadonlySet<string> {
    const holders = namesIn(this.#claimsFolder).filter(this.#options.isAttended);
    return new Set(holders.flatMap((allocationId) => this.#claimsOf(allocationId)));
  }

  claim(allocationId: string, network: string): void {
    const before = this.#claimsOf(allocationId);
    if (before.includes(network)) return;
    makeFolder(this.#claimsFolder, OWNER_ONLY);
    writeJson(this.#fileOf(allocationId), [...before, network]);
  }

  /** Resolves once what only that allocation needed is gone. */
  async release(allocationId: string): Promise<void> {
    if (this.#claimsOf(allocationId).length === 0) return;
    rmSync(this.#fileOf(allocationId));
    await Promise.all(this.#tidiers.map((tidy) => tidy()));
  }

  onRelease(tidy: () => Promise<void>): void {
    this.#tidiers.push(tidy);
  }

  /** Has the agent answer relays, from now until it ends. */
  open(): Promise<void> {
    this.#opening ??= this.#listen().catch((error: unknown) => {
      this.#opening = undefined;
      throw error;
    });
    return this.#opening;
  }

  async #listen(): Promise<void> {
    const { serveNames, closed } = this.#options;
    const socket = shortPathTo(this.socketFolder, AGENT_SOCKET);
    makeFolder(this.socketFolder, OWNER_ONLY);
    socket.make();
    const listener = await serveNames(socket.path);
    void whenAborted(closed).then(() => {
      listener.close();
      socket.remove();
    });
  }

  #claimsOf(allocationId: string): string[] {
    return readJson<string[]>(this.#fileOf(allocationId)) ?? [];
  }

  #fileOf(allocationId: string): string {
    return join(this.#claimsFolder, fileNameOf(allocationId));
  }
}
