import type { Clock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
import type { Nanos } from '../base/time.ts';
import { Turns } from '../base/turns.ts';
import type { Job } from '../jobspec/types.ts';
import type { TokenLifetimes } from '../model/access/acl.ts';
import type { IdentityClaims } from '../model/access/identity.ts';
import type { Changes } from '../state/changes.ts';
import type { Keyring } from '../state/keyring.ts';
import { Signer } from '../state/signer.ts';
import type { Store } from '../state/store.ts';
import type { State } from '../state/tables.ts';
import { EventFeed } from './event-feed.ts';
import { ClaimLoop } from './loops/csi-claims.ts';
import { deploymentLoop } from './loops/deployments.ts';
import { drainLoop } from './loops/drains.ts';
import { duplicateLoop } from './loops/duplicates.ts';
import { evaluationLoop } from './loops/evaluations.ts';
import { expiredTokenLoop } from './loops/expired-tokens.ts';
import { launchLoop } from './loops/launches.ts';
import { LoopRunner } from './loops/runner.ts';
import type { NodeAccess } from './nodes/access.ts';
import { settle } from './settle.ts';
import type { TemplateAccess } from './templates/access.ts';
import type { Cause, Transaction } from './transaction.ts';

/** For the layers above, which read state only through a server. */
export type { State };

export interface ServerOptions {
  readonly store: Store;
  readonly keyring: Keyring;
  readonly clock: Clock;
  readonly newId: () => string;
  readonly log: Log;
  /** The agent's own. `regionsOf` gives all that the cluster answers to. */
  readonly region: string;
  readonly volumesFolder: string;
  readonly tokenLifetimes?: TokenLifetimes;
  /** The `iss` of workload identities. */
  readonly oidcIssuer?: string | undefined;
  readonly templateAccess?: TemplateAccess;
  /** Whether any token that may submit a job may also submit one that amounts to the owner's rights. */
  readonly sharesHostAccess?: boolean;
  /** Names what a job asks for that the nodes cannot carry out. */
  readonly unsupportedIn: (job: Job) => readonly string[];
  /** In a rehearsal: takes the secrets out of a job that is submitted. Its source is then not kept either. */
  readonly strip?: (job: Job) => Job;
  /** Undefined for a node that does not run. */
  readonly nodeAccess: (nodeId: string) => NodeAccess | undefined;
  /** Resolves once nothing of the allocation runs on a node that is away. */
  readonly killKeptTasks: (nodeId: string, allocationId: string) => Promise<void>;
}

const LOOPS = [evaluationLoop, deploymentLoop, drainLoop, launchLoop, duplicateLoop, expiredTokenLoop];

/** The control plane: the state, the one way to write to it, and the loops. Use cases are functions that take it. */
export class Server {
  readonly state: State;
  readonly events: EventFeed;
  readonly signer: Signer<IdentityClaims>;
  readonly startedAt: Nanos;
  readonly options: Omit<ServerOptions, 'store'>;
  /** By a CSI volume's key. The specification allows a controller one call at a time for each. */
  readonly volumeCalls = new Turns();
  readonly #store: Store;
  #loops: { stop(): void }[] = [];

  constructor({ store, ...options }: ServerOptions) {
    this.#store = store;
    this.state = store.state;
    this.options = options;
    this.startedAt = options.clock.now();
    this.events = new EventFeed(this);
    this.signer = new Signer(options.keyring);
  }

  get index(): number {
    return this.#store.index;
  }

  /** Each loop begins with a pass over the store, which picks up whatever an earlier agent left undone. */
  startLoops(): void {
    this.#loops = [...LOOPS.map((loop) => new LoopRunner(loop, this)), new ClaimLoop(this)];
  }

  stopLoops(): void {
    for (const loop of this.#loops.splice(0)) loop.stop();
  }

  /** Everything that follows from the change, such as a job's status, is part of the same write. */
  write<Result>(cause: Cause, perform: (transaction: Transaction) => Result): Promise<Result> {
    const { clock, newId } = this.options;
    return this.#store.write(cause, (tables, changes) => {
      const transaction = { ...tables, changes, index: changes.index, now: clock.now(), newId };
      const result = perform(transaction);
      settle(transaction);
      return result;
    });
  }

  subscribe(listener: (changes: Changes) => void): () => void {
    return this.#store.subscribe(listener);
  }

  releaseSpace(): Promise<void> {
    return this.#store.releaseSpace();
  }

  /** Resolves once `isMet` holds, or the signal aborts. It is asked now, and after each write to one of the tables. */
  until(
    tables: readonly { readonly name: string }[],
    isMet: (changes?: Changes) => boolean,
    signal: AbortSignal,
  ): Promise<void> {
    if (signal.aborted || isMet()) return Promise.resolve();
    return new Promise((resolve) => {
      const finish = (): void => {
        unsubscribe();
        signal.removeEventListener('abort', finish);
        resolve();
      };
      const unsubscribe = this.subscribe((changes) => {
        if (tables.some((table) => changes.touches(table)) && isMet(changes)) finish();
      });
      signal.addEventListener('abort', finish);
    });
  }
}
