import { messageOf } from '../../base/errors.ts';
import type { Nanos } from '../../base/time.ts';
import { nameOfSecret, readSecretPath } from '../../template/secret-path.ts';
import type { SourceSecret, VaultAnswer, VaultSource } from '../../template/vault-source.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { type Memo, memoOf } from '../task/memo.ts';
import { sharedController, sleep, sleepUntil } from '../waiting.ts';
import { callVault, isRefusal } from './client.ts';
import { type Ask, type Fetched, fetchSecret, type Question } from './fetch-secret.ts';
import { dueTimeOf, leaseOf, retryDelay } from './lease.ts';
import type { VaultSettings } from './settings.ts';

const MOST_SECRETS = 1000;

interface Entry {
  readonly question: Question;
  fetched?: Fetched | undefined;
  /** Why nothing was fetched. Without either, Vault has yet to answer. */
  trouble?: string;
  /** Whether a template has asked for it since Vault was last asked. */
  isWanted?: boolean;
}

/**
 * What one token has read of a real Vault. A render cannot wait, so a new question is answered "not yet", and watchers
 * hear when Vault has replied. It is kept on disk, so that an agent's restart issues no new credentials.
 */
export class SecretCache implements VaultSource {
  readonly #token: string;
  readonly #settings: VaultSettings;
  readonly #context: TaskContext;
  readonly #onChange: () => void;
  readonly #memo: Memo<{ token: string; entries: Entry[] }>;
  readonly #entries = new Map<string, Entry>();
  readonly #closed = sharedController();

  constructor(settings: VaultSettings, token: string, context: TaskContext, onChange: () => void) {
    this.#token = token;
    this.#settings = settings;
    this.#context = context;
    this.#onChange = onChange;
    this.#memo = memoOf(context, 'vault-secrets');
    if (context.lifetime.aborted) this.close();
    context.lifetime.addEventListener('abort', () => this.close(), { signal: this.#closed.signal });
    const saved = this.#memo.read();
    if (saved?.token === token) for (const entry of saved.entries) this.#add(entry);
  }

  secret(path: string, fields?: Question['fields']): VaultAnswer<SourceSecret> {
    return this.#answer({ verb: fields ? 'write' : 'read', path, fields }) as VaultAnswer<SourceSecret>;
  }

  secrets(path: string): VaultAnswer<readonly string[]> {
    return this.#answer({ verb: 'list', path }) as VaultAnswer<readonly string[]>;
  }

  /** A task that has ended and is revived has a new lifetime. */
  serves(token: string, { lifetime }: TaskContext): boolean {
    return token === this.#token && lifetime === this.#context.lifetime;
  }

  close(): void {
    this.#closed.abort();
  }

  #answer(question: Question): VaultAnswer<Fetched['found']> {
    const entry = this.#entries.get(JSON.stringify(question)) ?? this.#add({ question: this.#allowed(question) });
    entry.isWanted = true;
    if (entry.fetched) return { found: entry.fetched.found };
    const what = nameOfSecret(question.path);
    return { missing: entry.trouble ? { what: `${what} (${entry.trouble})` } : { what, isOnItsWay: true } };
  }

  #allowed(question: Question): Question {
    const path = readSecretPath(question.path).segments.join('/');
    if (this.#entries.size >= MOST_SECRETS) throw new Error(`a task may read ${MOST_SECRETS} secrets at most`);
    if (this.#settings.certificateFile && /(^|\/)auth\/.*\/login/is.test(path))
      throw new Error("a template cannot log in to Vault, since it would do so with the agent's client certificate");
    return question;
  }

  #add(entry: Entry): Entry {
    entry.isWanted = true;
    this.#entries.set(JSON.stringify(entry.question), entry);
    this.#keepFresh(entry).catch((error) => this.#context.machine.log.error('Lost hold of a Vault secret', error));
    return entry;
  }

  async #keepFresh(entry: Entry): Promise<void> {
    const { clock } = this.#context.machine;
    const { signal } = this.#closed;
    let dueAt: Nanos | undefined = entry.fetched ? entry.fetched.dueAt : 0;
    for (let failures = 0; dueAt !== undefined; ) {
      if (failures > 0) await sleep(clock, retryDelay(failures - 1), signal);
      else if (dueAt > clock.now()) await sleepUntil(clock, dueAt, signal);
      if (signal.aborted) return;
      // A lease is renewed regardless, since the task may use what a template wrote once.
      if (!entry.isWanted && !entry.fetched?.lease?.isRenewable) {
        this.#entries.delete(JSON.stringify(entry.question));
        return this.#onChange();
      }
      try {
        entry.fetched =
          (await this.#renewed(entry.fetched)) ?? (await fetchSecret(entry.question, this.#ask, clock.now()));
        [dueAt, failures] = [entry.fetched.dueAt, 0];
      } catch (error) {
        // What was read stays good while Vault is away, until its lease ends.
        if (isRefusal(error) || (entry.fetched?.lease?.endsAt ?? Infinity) <= clock.now()) entry.fetched = undefined;
        entry.trouble = isRefusal(error) && error.status === 404 ? 'Vault has nothing there' : messageOf(error);
        failures++;
      }
      if (signal.aborted) return;
      entry.isWanted = false;
      this.#onChange();
      this.#save();
    }
  }

  /** Undefined if only a new secret will do. */
  async #renewed(fetched: Fetched | undefined): Promise<Fetched | undefined> {
    if (!fetched?.leaseId || !fetched.lease?.isRenewable) return undefined;
    try {
      const reply = await this.#ask('sys/leases/renew', { lease_id: fetched.leaseId });
      const lease = leaseOf(reply, this.#context.machine.clock.now(), fetched.lease);
      return lease?.seconds ? { ...fetched, lease, dueAt: dueTimeOf(lease) } : undefined;
    } catch (error) {
      if (isRefusal(error)) return undefined;
      throw error;
    }
  }

  readonly #ask: Ask = (path, body) =>
    callVault(this.#settings, path, { token: this.#token, body, signal: this.#closed.signal });

  #save(): void {
    const entries = [...this.#entries.values()].filter(({ fetched }) => fetched);
    try {
      this.#memo.write({ token: this.#token, entries });
    } catch (error) {
      this.#context.machine.log.warn(`Cannot save what a task has read of Vault: ${messageOf(error)}`);
    }
  }
}
