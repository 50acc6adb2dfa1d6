import { isClockSetBackSince } from '../../base/clock.ts';
import { messageWithoutPath } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { isDefaultIdentity } from '../../jobspec/schema/credentials.ts';
import type { Identity, Task } from '../../jobspec/types.ts';
import type { StringMap } from '../../model/record.ts';
import { OutsideFolder, writeWithin } from '../confined.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { type Memo, memoOf } from '../task/memo.ts';
import { hostPathOf } from '../task/paths.ts';
import { tokenFileFor } from '../task/user.ts';

/** However short a `ttl` is, since a token counts in seconds. */
const SHORTEST_USE: Nanos = SECOND / 2;

interface Entry {
  readonly name: string;
  readonly token: string;
  readonly signedAt: Nanos;
  /** Null if it never expires. */
  readonly renewAt: Nanos | null;
  /** It has changed under a task that has yet to be told. */
  readonly isNews: boolean;
}

/** The identities that the task gets to see. The others are not signed until something needs them. */
export const shownTo = ({ Identity, Identities }: Task): Identity[] =>
  [Identity, ...(Identities ?? [])].filter(({ Env, File }) => Env || File);

const variableOf = (identity: Identity): string =>
  isDefaultIdentity(identity) ? 'NOMAD_TOKEN' : `NOMAD_TOKEN_${identity.Name}`;

const pathOf = (identity: Identity): string =>
  identity.Filepath || `secrets/nomad_${isDefaultIdentity(identity) ? 'token' : `${identity.Name}.jwt`}`;

/** A task's tokens. They are kept on disk, out of its reach, so that the next agent signs none anew for nothing. */
export class Tokens {
  readonly #identities: readonly Identity[];
  readonly #context: TaskContext;
  readonly #memo: Memo<readonly Entry[]>;
  #entries: readonly Entry[];

  constructor(context: TaskContext) {
    this.#identities = shownTo(context.task);
    this.#context = context;
    this.#memo = memoOf(context, 'identities');
    this.#entries = this.#memo.read() ?? [];
  }

  get environment(): StringMap {
    const variables = this.#identities.map((each) => [variableOf(each), each.Env && this.#entryOf(each)?.token]);
    return Object.fromEntries(variables.filter(([, token]) => token));
  }

  get nextRenewal(): Nanos {
    return Math.min(...this.#identities.map((identity) => this.#dueAt(identity)));
  }

  get news(): Identity[] {
    return this.#identities.filter((identity) => this.#entryOf(identity)?.isNews);
  }

  /** For a task that is about to start, and may have removed a file in an earlier run. */
  async prepare(): Promise<void> {
    await this.renewDue(() => false);
    for (const identity of this.#identities) this.#writeFile(identity, this.#entryOf(identity)?.token);
  }

  /** Signs those that are missing, have had half of their time, or are dated in the future. */
  async renewDue(isNews: (identity: Identity) => boolean): Promise<void> {
    const { server, allocation, task, machine, lifetime } = this.#context;
    for (const identity of this.#identities.filter((each) => this.#dueAt(each) <= machine.clock.now())) {
      const { token, expiresAt } = await server.identityOf(allocation, task.Name, identity);
      lifetime.throwIfAborted();
      const now = machine.clock.now();
      const renewAt = expiresAt === undefined ? null : now + Math.max((expiresAt - now) / 2, SHORTEST_USE);
      // The file comes first: if the agent dies in between, the token is still due.
      if (this.#entryOf(identity)) this.#writeFile(identity, token);
      const others = this.#entries.filter(({ name }) => name !== identity.Name);
      this.#save([...others, { name: identity.Name, token, signedAt: now, renewAt, isNews: isNews(identity) }]);
    }
  }

  clearNews(told: readonly Identity[]): void {
    const names = told.map(({ Name }) => Name);
    if (names.length === 0) return;
    this.#save(this.#entries.map((entry) => (names.includes(entry.name) ? { ...entry, isNews: false } : entry)));
  }

  #dueAt(identity: Identity): Nanos {
    const entry = this.#entryOf(identity);
    if (!entry) return 0;
    if (entry.renewAt === null) return Infinity;
    // Whoever checks the token may have a clock that was not set back.
    return isClockSetBackSince(entry.signedAt, this.#context.machine.clock.now()) ? 0 : entry.renewAt;
  }

  #entryOf({ Name }: Identity): Entry | undefined {
    return this.#entries.find(({ name }) => name === Name);
  }

  #writeFile(identity: Identity, token: string | undefined): void {
    if (!identity.File || !token) return;
    const making = tokenFileFor(this.#context.task);
    const path = hostPathOf(pathOf(identity), this.#context);
    try {
      writeWithin(this.#context.folders.root, path, token, making);
    } catch (cause) {
      const why = cause instanceof OutsideFolder ? 'it lies outside the allocation' : messageWithoutPath(cause);
      throw new Error(`cannot write identity "${identity.Name}" to "${pathOf(identity)}": ${why}`, { cause });
    }
  }

  #save(entries: readonly Entry[]): void {
    this.#memo.write(entries);
    this.#entries = entries;
  }
}
