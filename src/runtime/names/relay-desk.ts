import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { remember } from '../../base/collections.ts';
import { namesIn, readJson, writeJson } from '../files.ts';
import { fileNameOf, makeFolder } from '../folders.ts';
import { shortPathTo } from '../identity/short-paths.ts';
import { oneAtATime, whenAborted } from '../waiting.ts';

export const AGENT_SOCKET = 'dns.sock';
const OWNER_ONLY = 0o700;

/** Answers the DNS relay on a new socket at `path`. */
export type ServeNames = (path: string) => Promise<{ close(): unknown }>;

interface Claim {
  readonly engine: string;
  readonly network: string;
}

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
  readonly #turns = new Map<string, ReturnType<typeof oneAtATime>>();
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

  networksClaimedOn(engine: string): ReadonlySet<string> {
    const claims = namesIn(this.#claimsFolder)
      .filter(this.#options.isAttended)
      .flatMap((id) => this.#claimsOf(id));
    return new Set(claims.filter((claim) => claim.engine === engine).map(({ network }) => network));
  }

  claim(allocationId: string, claim: Claim): void {
    const before = this.#claimsOf(allocationId);
    if (before.some((each) => isDeepStrictEqual(each, claim))) return;
    makeFolder(this.#claimsFolder, OWNER_ONLY);
    writeJson(this.#fileOf(allocationId), [...before, claim]);
  }

  /** Whether it had any claim. */
  release(allocationId: string): boolean {
    const hadAny = this.#claimsOf(allocationId).length > 0;
    if (hadAny) rmSync(this.#fileOf(allocationId));
    return hadAny;
  }

  /** Nodes may know one engine by different endpoints, and must not each make a relay on it. */
  inTurn<Result>(engine: string, work: () => Promise<Result>): Promise<Result> {
    return remember(this.#turns, engine, oneAtATime)(work);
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

  #claimsOf(allocationId: string): Claim[] {
    return readJson<Claim[]>(this.#fileOf(allocationId)) ?? [];
  }

  #fileOf(allocationId: string): string {
    return join(this.#claimsFolder, fileNameOf(allocationId));
  }
}
