import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { writeWithin } from '../confined.ts';
import { readJson, writeJson } from '../files.ts';
import { fileNameOf } from '../folders.ts';
import { signalNamed } from '../launch.ts';
import { StartFailure } from '../start-failure.ts';
import { ownerOf } from '../task-user.ts';
import { digestOf } from '../templates/inputs.ts';
import { BUILT_IN_TOKEN } from '../vault/built-in.ts';
import type { TaskVault } from '../vault/task-vault.ts';
import type { TaskContext, TaskHook } from './hook.ts';

const NEW_TOKEN = 'Vault: new Vault token acquired';

/** Holds a task back until it has a token, renews it while the task runs, and revokes it when the task has ended. */
export function vaultHook(vault: TaskVault): TaskHook {
  let run: AbortController | undefined;
  let watched: AbortSignal | undefined;

  const tokenOf = (context: TaskContext): string | undefined =>
    context.machine.vault.settings ? vault.keeper(context)?.token : BUILT_IN_TOKEN;

  function endWithTask(context: TaskContext): void {
    const { lifetime, released, machine } = context;
    if (!vault.keeper(context) || lifetime === watched) return;
    watched = lifetime;
    lifetime.addEventListener('abort', () => {
      run?.abort();
      if (released.aborted) vault.release();
      else vault.end().catch((error) => machine.log.error('Cannot give up a Vault token', error));
    });
  }

  /** It goes by what the task was last given, so a change that an agent did not live to tell is told by the next. */
  async function tellIfNew(context: TaskContext): Promise<void> {
    const [token, { task }] = [tokenOf(context), context];
    vault.follow(context);
    if (!token || readJson(receiptOf(context)) === digestOf(token)) return;
    writeToken(token, context);
    const signal = task.Vault?.ChangeMode === 'signal' && signalNamed(task.Vault.ChangeSignal);
    if (task.Vault?.ChangeMode === 'restart') return context.restart({ reason: NEW_TOKEN, usesAttempt: false });
    if (signal) await context.signal(signal, NEW_TOKEN);
    noteGiven(token, context);
  }

  return {
    name: 'Vault token',
    async prestart(context) {
      const { Vault } = context.task;
      if (!Vault) return;
      if (Vault.ChangeMode === 'signal' && !signalNamed(Vault.ChangeSignal))
        throw new StartFailure('validation', `change_signal "${Vault.ChangeSignal}" is not a signal on this system`);
      endWithTask(context);
      await vault.keeper(context)?.obtain(context.unwanted);
      const token = tokenOf(context) ?? '';
      writeToken(token, context);
      noteGiven(token, context);
    },
    supplies(context) {
      const token = context.task.Vault?.Env && tokenOf(context);
      const namespace = context.machine.vault.settings?.namespace;
      return token
        ? { overrides: { VAULT_TOKEN: token, ...(namespace && { VAULT_NAMESPACE: namespace }) } }
        : undefined;
    },
    poststart(context) {
      const keeper = vault.keeper(context);
      if (!keeper) return;
      endWithTask(context);
      run?.abort();
      run = new AbortController();
      const { signal: over } = run;
      const tell = (): Promise<void> => tellIfNew(context);
      tell()
        .catch((error) => context.machine.log.error('Cannot tell a task of its new Vault token', error))
        .then(() => (context.task.Vault?.AllowTokenExpiration ? undefined : keeper.keep(over, tell)));
    },
    async exited(context) {
      run?.abort();
      endWithTask(context);
      // The agent may be about to leave, so this is waited for.
      if (context.unwanted.aborted && !context.released.aborted) await vault.end();
    },
  };
}

const receiptOf = ({ recordsFolder, task }: TaskContext): string =>
  join(recordsFolder, `${fileNameOf(task.Name)}.vault-given`);

function noteGiven(token: string, context: TaskContext): void {
  mkdirSync(context.recordsFolder, { recursive: true, mode: 0o700 });
  writeJson(receiptOf(context), digestOf(token));
}

/** A container's user may be anyone, so without a known owner it is the folders above that keep others out. */
function writeToken(token: string, { task, folders, taskFolders }: TaskContext): void {
  if (task.Vault?.DisableFile) return;
  const owner = ownerOf(task);
  writeWithin(folders.root, join(taskFolders.secrets, 'vault_token'), token, { mode: owner ? 0o600 : 0o644, owner });
}
