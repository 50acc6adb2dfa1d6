import { sortedEntries } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import { UNSTORED } from '../model/record.ts';
import {
  complaintAboutVariable,
  type Variable,
  type VariableKey,
  type VariableMetadata,
  type VariableSpec,
  variableKey,
} from '../model/variable.ts';
import { idOfKey, isSealingKey, newSealingKey, seal, unseal } from '../state/sealing.ts';
import type { StoredVariable } from '../state/tables.ts';
import { assertNamespaceExists, commandFor } from './namespace-lookups.ts';
import type { Server } from './server.ts';

/** What came of a write. If its check failed, `variable` is what is there instead. */
export interface VariableOutcome {
  readonly isConflict: boolean;
  readonly variable: Variable | undefined;
  readonly index: number;
}

/** Throws if the variable is there and cannot be decrypted. */
export function readVariable(server: Server, Namespace: string, Path: string): Variable | undefined {
  const stored = server.state.variables.get(variableKey({ Namespace, Path }));
  return stored && decrypted(server, stored);
}

/** In order of path. It needs no key. Without a namespace, it lists those of all. */
export const listVariables = (server: Server, namespace: string | undefined, prefix = ''): VariableMetadata[] =>
  server.state.variables.find({ namespace, path: { startsWith: prefix } }).map(metadataOf);

/** With `checkIndex`, only if that is the variable's `ModifyIndex`. Zero stands for a variable that does not exist. */
export const putVariable = (server: Server, spec: VariableSpec, checkIndex?: number): Promise<VariableOutcome> =>
  server.write('VariableUpserted', (tx) => {
    const { Namespace, Path } = spec;
    const why = complaintAboutVariable(spec);
    if (why) throw new UserError(`The variable "${Path}" is not valid.`, { code: 'invalid', why });
    assertNamespaceExists(tx, Namespace, `The variable "${Path}"`);
    const before = tx.variables.get(variableKey(spec));
    if (!passes(before, checkIndex)) return conflictWith(server, before);
    const Items = Object.fromEntries(sortedEntries(spec.Items));
    const stored = tx.variables.put({
      Namespace,
      Path,
      ...UNSTORED,
      CreateTime: before?.CreateTime ?? tx.now,
      ModifyTime: tx.now,
      Sealed: seal(keyForWriting(server), variableKey(spec), JSON.stringify(Items)),
    });
    return { isConflict: false, variable: { ...metadataOf(stored), Items }, index: tx.index };
  });

/** It needs no key, so that variables whose key is lost can be cleared away. */
export const deleteVariable = (server: Server, key: VariableKey, checkIndex?: number): Promise<VariableOutcome> =>
  server.write('VariableDeleted', (tx) => {
    const before = tx.variables.get(variableKey(key));
    if (!passes(before, checkIndex)) return conflictWith(server, before);
    if (before) tx.variables.delete(before);
    return { isConflict: false, variable: undefined, index: before ? tx.index : tx.variables.index };
  });

const passes = (stored: StoredVariable | undefined, checkIndex: number | undefined): boolean =>
  checkIndex === undefined || checkIndex === (stored?.ModifyIndex ?? 0);

const conflictWith = (server: Server, stored: StoredVariable | undefined): VariableOutcome => ({
  isConflict: true,
  variable: stored && decrypted(server, stored),
  index: stored?.ModifyIndex ?? server.state.variables.index,
});

const metadataOf = ({ Sealed: _, ...metadata }: StoredVariable): VariableMetadata => metadata;

function decrypted(server: Server, stored: StoredVariable): Variable {
  const items = unseal(keyThatSealed(server, stored), variableKey(stored), stored.Sealed);
  if (items !== undefined) return { ...metadataOf(stored), Items: JSON.parse(items) };
  throw new UserError(`The variable "${stored.Path}" cannot be decrypted.`, {
    code: 'failed',
    why: 'The key is the right one, so its record in the database was changed or damaged.',
    next: `Write it again with: ${commandFor(server.state, stored, 'var put', ['-force'], stored.Path, 'KEY=VALUE')}`,
  });
}

/** All variables share one key, and it is made only while there is no variable. */
function keyForWriting(server: Server): Buffer {
  const { keyring } = server.options;
  const [any] = server.state.variables.find({}, { limit: 1 });
  if (any) return keyThatSealed(server, any);
  if (!keyring.get('variables')) keyring.add('variables', newSealingKey());
  const key = keyring.get('variables');
  if (key && isSealingKey(key)) return key;
  throw new UserError(`${keyring.placeOf('variables')} does not hold a key.`, {
    code: 'failed',
    next: 'No variable depends on it. Remove it, and a new key is made.',
  });
}

function keyThatSealed({ options: { keyring } }: Server, { Sealed }: StoredVariable): Buffer {
  const key = keyring.get('variables');
  if (key && idOfKey(key) === Sealed.KeyID) return key;
  const fault = key ? 'is not the key that they were encrypted with' : 'is missing, and it held their key';
  throw new UserError('The variables can be neither read nor written.', {
    code: 'failed',
    why: `${keyring.placeOf('variables')} ${fault}.`,
    next: 'Put the right file back. If it is lost, so are their items: purge each with "nomadish var purge" to start afresh.',
  });
}
