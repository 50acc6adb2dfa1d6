import { messageOf } from '../../base/errors.ts';
import { didYouMean } from '../../base/words.ts';
import { keysUsed, referencesIn } from '../../jobspec/secret-references.ts';
import type { Secret } from '../../jobspec/types.ts';
import type { StringMap } from '../../model/record.ts';
import { missingVariable } from '../../template/missing.ts';
import type { SecretData, VaultAnswer } from '../../template/vault-source.ts';
import { hookMessage, missingForTemplate } from '../task/events.ts';
import { interpolate } from '../task/interpolate.ts';
import { type Memo, memoOf } from '../task/memo.ts';
import { StartFailure } from '../task/start-failure.ts';
import type { Lookups } from '../templates/inputs.ts';
import { watch } from '../templates/surroundings.ts';
import type { TaskVault } from '../vault/task-vault.ts';
import type { TaskContext, TaskHook } from './hook.ts';

/** Reads a task's `secret` blocks before each start, for `${secret.NAME.KEY}`. A change does not disturb a running task. */
export const secretsHook = (vault: TaskVault): TaskHook => ({
  name: 'secrets',
  async prestart(context) {
    if (!context.task.Secrets?.length) return;
    const references: StringMap[] = [];
    for (const secret of context.task.Secrets)
      references.push(referencesTo(secret, await read(secret, context, vault)));
    const known: StringMap = Object.assign({}, ...references);
    for (const name of referencesIn(context.task).filter((each) => !Object.hasOwn(known, each)))
      context.emit(hookMessage(`No secret supplies \${${name}}.${didYouMean(name, Object.keys(known))}`));
    recordOf(context).write(known);
  },
  supplies: (context) => (context.task.Secrets?.length ? { references: recordOf(context).read() ?? {} } : undefined),
});

const recordOf = (context: TaskContext): Memo<StringMap> => memoOf(context, 'secrets');

const referencesTo = ({ Name }: Secret, data: SecretData): StringMap =>
  Object.fromEntries(
    Object.entries(data).map(([key, value]) => [
      `secret.${Name}.${key}`,
      typeof value === 'string' ? value : JSON.stringify(value),
    ]),
  );

/** Waits until the secret is there. */
async function read(secret: Secret, context: TaskContext, vault: TaskVault): Promise<SecretData> {
  const over = new AbortController();
  const { bell, lookups } = watch(context, vault, over);
  try {
    for (let told = ''; ; await bell.wait()) {
      context.unwanted.throwIfAborted();
      const answer = lookUp(secret, context, lookups);
      if ('found' in answer) return answer.found;
      const { missing } = answer;
      if (missing.isOnItsWay || missing.what === told) continue;
      told = missing.what;
      const items = missing.items && keysUsed(secret, context.task);
      context.emit(missingForTemplate(`secret "${secret.Name}"`, [{ ...missing, items }]));
    }
  } catch (error) {
    throw new StartFailure('setup', `secret "${secret.Name}" failed: ${messageOf(error)}`, { mayPass: true });
  } finally {
    over.abort();
  }
}

function lookUp({ Provider, Path, Config }: Secret, context: TaskContext, lookups: Lookups): VaultAnswer<SecretData> {
  const path = interpolate(Path, context.variables());
  if (Provider === 'nomad') {
    const namespace = String(Config?.namespace || context.allocation.Namespace);
    const variable = lookups.variable(path, namespace);
    if (variable && 'denied' in variable) return { missing: variable.denied };
    return variable ? { found: variable.Items } : { missing: missingVariable(`variable "${path}"`, path, namespace) };
  }
  const engine = Config?.engine ?? 'kv';
  if (engine !== 'kv' && engine !== 'kv_v2') throw new Error('its engine must be "kv" or "kv_v2"');
  const answer = lookups.secret(path);
  if ('missing' in answer) return answer;
  const { Data, alsoInData } = answer.found;
  if (engine === 'kv') return { found: { ...alsoInData, ...Data } };
  const items = [Data.data, alsoInData?.data].find((each) => typeof each === 'object' && each !== null);
  if (items) return { found: items as SecretData };
  throw new Error(`"${Path}" is not in a KV engine of version 2`);
}
