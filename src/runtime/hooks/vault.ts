import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { BUILT_IN_TOKEN } from '../../template/built-in-vault.ts';
import { writeWithin } from '../confined.ts';
import { hookFailed } from '../task/events.ts';
import { type Memo, memoOf } from '../task/memo.ts';
import { assertChangeSignals, changeSignalOf } from '../task/signals.ts';
import { tokenFileFor } from '../task/user.ts';
import { digestOf } from '../templates/inputs.ts';
import type { TaskVault } from '../vault/task-vault.ts';
import { controllerWithin } from '../waiting.ts';
import type { TaskContext, TaskHook } from './hook.ts';

const NEW_TOKEN = 'Vault: new Vault token acquired';

/** Holds a task back until it has a token, and tells it when the token is replaced. */
export function vaultHook(vault: TaskVault): TaskHook {
  let isRunning = false;
  let keeping: AbortController | undefined;

  const tokenOf = (context: TaskContext): string | undefined =>
    context.machine.vault.settings ? vault.keeper(context)?.token : BUILT_IN_TOKEN;

  /** From before the start, since a missing secret can hold a start back for longer than a token lasts. */
  function keepToken(context: TaskContext): void {
    const keeper = vault.keeper(context);
    if (!keeper || keeping?.signal.aborted === false || context.lifetime.aborted) return;
    keeping = controllerWithin(context.lifetime);
    void keeper.keep(keeping.signal, () => afterTurn(context));
  }

  function afterTurn(context: TaskContext): void {
    tellIfNew(context).catch((error) => context.emit(hookFailed(`${NEW_TOKEN}: ${messageOf(error)}`)));
    vault.follow(context);
  }

  /** It goes by what the task was last given, so a change that an agent did not live to tell is told by the next. */
  async function tellIfNew(context: TaskContext): Promise<void> {
    const [token, { Vault }] = [tokenOf(context), context.task];
    if (!token || receiptOf(context).read() === digestOf(token)) return;
    writeToken(token, context);
    if (!isRunning) return;
    if (Vault?.ChangeMode === 'restart') return context.restart({ reason: NEW_TOKEN, usesAttempt: false });
    const signal = Vault && changeSignalOf(Vault);
    if (signal) await context.signal(signal, NEW_TOKEN);
    noteGiven(token, context);
  }

  const noteStop = (): void => {
    isRunning = false;
  };

  return {
    name: 'Vault token',
    async prestart(context) {
      const { Vault } = context.task;
      if (!Vault) return;
      assertChangeSignals([Vault]);
      await vault.keeper(context)?.obtain(context.unwanted);
      writeToken(tokenOf(context) ?? '', context);
      keepToken(context);
    },
    prelaunch(context) {
      const token = vault.keeper(context)?.token;
      if (!token) return;
      noteGiven(token, context);
      if (context.task.Vault?.AllowTokenExpiration) keeping?.abort();
    },
    supplies(context) {
      const token = context.task.Vault?.Env && tokenOf(context);
      const namespace = context.machine.vault.settings?.namespace;
      if (!token) return undefined;
      return { overrides: { VAULT_TOKEN: token, ...(namespace && { VAULT_NAMESPACE: namespace }) } };
    },
    poststart(context) {
      if (!vault.keeper(context)) return;
      isRunning = true;
      if (!context.task.Vault?.AllowTokenExpiration) keepToken(context);
      afterTurn(context);
    },
    prekill: noteStop,
    exited: noteStop,
  };
}

const receiptOf = (context: TaskContext): Memo<string> => memoOf(context, 'vault-given');

const noteGiven = (token: string, context: TaskContext): void => receiptOf(context).write(digestOf(token));

function writeToken(token: string, { task, folders, taskFolders }: TaskContext): void {
  if (task.Vault?.DisableFile) return;
  writeWithin(folders.root, join(taskFolders.secrets, 'vault_token'), token, tokenFileFor(task));
}
