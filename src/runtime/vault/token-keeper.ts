import { messageOf } from '../../base/errors.ts';
import type { Nanos } from '../../base/time.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { vaultTrouble } from '../task/events.ts';
import { type Memo, memoOf } from '../task/memo.ts';
import { StartFailure } from '../task/start-failure.ts';
import { oneAtATime, sleep, sleepUntil } from '../waiting.ts';
import { callVault, isRefusal, VaultError } from './client.ts';
import { dueTimeOf, type Lease, leaseOf, retryDelay } from './lease.ts';
import type { VaultSettings } from './settings.ts';

const IDENTITY_NAME = 'vault_default';
/** Vault refuses a bad identity with 400, and a path where nothing is mounted with 403. */
const NO_SUCH_METHOD = ". Check that the agent's jwt_auth_backend_path is among those of: vault auth list";

interface Login {
  readonly token: string;
  readonly lease: Lease | undefined;
}

/** One task's token for a real Vault. It is kept on disk, so the next agent carries on with the same one. */
export class TokenKeeper {
  readonly #settings: VaultSettings;
  readonly #context: TaskContext;
  readonly #memo: Memo<Login>;
  readonly #inTurn = oneAtATime();
  #login: Login | undefined;
  #lastTrouble = '';

  constructor(settings: VaultSettings, context: TaskContext) {
    this.#settings = settings;
    this.#context = context;
    this.#memo = memoOf(context, 'vault-token');
    this.#login = this.#memo.read();
  }

  get token(): string | undefined {
    return this.#login?.token;
  }

  /** Resolves with a token that is good for a start. It waits for a Vault that is away, and fails if Vault refuses. */
  async obtain(over: AbortSignal): Promise<void> {
    for (let failures = 0; this.#dueAt <= this.#now; failures++) {
      over.throwIfAborted();
      try {
        return await this.#refresh(this.#login, over);
      } catch (error) {
        if (isRefusal(error)) throw new StartFailure('setup', `Vault: ${error.message}`, { mayPass: true });
        await this.#pauseAfter(error, failures, over);
      }
    }
  }

  /** Renews the token until `over` aborts, and calls back after each turn, when the token may be a new one. */
  async keep(over: AbortSignal, onTurn: () => void): Promise<void> {
    let due: Login | undefined;
    for (let failures = 0; this.#dueAt < Infinity; ) {
      // Vault's clock is not ours, so a token that has come due stays so whatever ours is set to.
      if (due !== this.#login) {
        due = this.#login;
        await sleepUntil(this.#context.machine.clock, this.#dueAt, over);
      }
      if (over.aborted) return;
      try {
        await this.#refresh(due, over);
        failures = 0;
        onTurn();
      } catch (error) {
        await this.#pauseAfter(error, failures++, over);
      }
    }
  }

  get #now(): Nanos {
    return this.#context.machine.clock.now();
  }

  get #dueAt(): Nanos {
    if (!this.#login) return 0;
    return this.#login.lease ? dueTimeOf(this.#login.lease) : Infinity;
  }

  /** A start and the renewal may both find that it is due, and only one of them must log in. */
  #refresh(due: Login | undefined, signal: AbortSignal): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#login !== due) return;
      this.#login = (await this.#renewed(signal)) ?? (await this.#loggedIn(signal));
      this.#lastTrouble = '';
      signal.throwIfAborted();
      this.#memo.write(this.#login);
    });
  }

  /** Undefined if only a new login will do. */
  async #renewed(signal: AbortSignal): Promise<Login | undefined> {
    if (!this.#login?.lease?.isRenewable) return undefined;
    const { token, lease } = this.#login;
    try {
      const { auth } = await callVault(this.#settings, 'auth/token/renew-self', { token, body: {}, signal });
      return auth?.lease_duration ? { token, lease: leaseOf(auth, this.#now, lease) } : undefined;
    } catch (error) {
      if (isRefusal(error)) return undefined;
      throw during('cannot renew the token', error);
    }
  }

  /** The job chooses a role at most. Whether it may have that role, and who it is, Vault reads from the signed claims. */
  async #loggedIn(signal: AbortSignal): Promise<Login> {
    const { server, allocation, task } = this.#context;
    const { authPath, identity: fallback } = this.#settings;
    const identity = task.Identities?.find(({ Name }) => Name === IDENTITY_NAME);
    const role = task.Vault?.Role || this.#settings.role;
    try {
      const signed = await server.identityOf(allocation, task.Name, identity ?? { ...fallback, Name: IDENTITY_NAME });
      const body = { jwt: signed.token, ...(role && { role }) };
      const { auth } = await callVault(this.#settings, `auth/${authPath}/login`, { body, signal });
      if (!auth?.client_token) throw new VaultError('Vault gave no token');
      return { token: auth.client_token, lease: leaseOf(auth, this.#now) };
    } catch (error) {
      const what = `cannot log in at auth/${authPath} with ${role ? `role "${role}"` : 'its default role'}`;
      throw during(what, error, error instanceof VaultError && error.status === 403 ? NO_SUCH_METHOD : '');
    }
  }

  async #pauseAfter(error: unknown, failures: number, over: AbortSignal): Promise<void> {
    if (over.aborted) return;
    if (messageOf(error) !== this.#lastTrouble) this.#context.emit(vaultTrouble(messageOf(error)));
    this.#lastTrouble = messageOf(error);
    await sleep(this.#context.machine.clock, retryDelay(failures), over);
  }
}

const during = (what: string, error: unknown, advice = ''): VaultError =>
  new VaultError(`${what}: ${messageOf(error)}${advice}`, error instanceof VaultError ? error.status : undefined);
