import { builtInVault } from '../../template/built-in-vault.ts';
import type { StandInStore } from '../../template/task-data.ts';
import type { VaultSource } from '../../template/vault-source.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { SecretCache } from './secret-cache.ts';
import { TokenKeeper } from './token-keeper.ts';

/** One task's dealings with Vault, real or built in, which its hooks share. */
export class TaskVault {
  readonly #watchers = new Set<() => void>();
  #keeper: TokenKeeper | undefined;
  #cache: SecretCache | undefined;

  /** Undefined unless the task has a `vault` block and there is a real Vault. */
  keeper(context: TaskContext): TokenKeeper | undefined {
    const { settings } = context.machine.vault;
    if (settings && context.task.Vault) this.#keeper ??= new TokenKeeper(settings, context);
    return this.#keeper;
  }

  /** Until `over` aborts, `onChange` hears when a real Vault's answer may have changed. */
  source(context: TaskContext, stored: StandInStore, onChange: () => void, over: AbortSignal): VaultSource {
    if (!over.aborted) this.#watchers.add(onChange);
    over.addEventListener('abort', () => this.#watchers.delete(onChange));
    const current = (): VaultSource => {
      if (!context.machine.vault.settings) return builtInVault(stored, context.allocation.Namespace);
      if (!context.task.Vault) throw new Error('only a task with a vault block has a token for Vault: add `vault {}`');
      const cache = this.follow(context);
      if (!cache) throw new Error('the task started before the agent had a Vault, so it has no token');
      return cache;
    };
    return { secret: (path, fields) => current().secret(path, fields), secrets: (path) => current().secrets(path) };
  }

  /** Keeps the present token's secrets fresh. Leases end with their token, so a new one reads everything anew. */
  follow(context: TaskContext): SecretCache | undefined {
    const [{ settings }, token] = [context.machine.vault, this.keeper(context)?.token];
    if (!settings || !token || this.#cache?.serves(token, context)) return this.#cache;
    this.#cache?.close();
    this.#cache = new SecretCache(settings, token, context, this.#ring);
    this.#ring();
    return this.#cache;
  }

  readonly #ring = (): void => {
    for (const watcher of this.#watchers) watcher();
  };
}
