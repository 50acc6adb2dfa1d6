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
import { seal, unseal } from '../state/sealing.ts';
import type { StoredVariable } from '../state/tables.ts';
import { assertNamespaceExists, commandFor } from './namespace-lookups.ts';
import { keyForWriting, keyThatSealed, type SealingKey } from './sealing-keys.ts';
import type { Server } from './server.ts';

const KEY: SealingKey = {
  name: 'variables',
  noun: 'variable',
  guards: 'The variables',
  ifLost: 'so are their items: purge each with "nomadish var purge" to start afresh',
};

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
    const [any] = tx.variables.find({}, { limit: 1 });
    const stored = tx.variables.put({
      Namespace,
      Path,
      ...UNSTORED,
      CreateTime: before?.CreateTime ?? tx.now,
      ModifyTime: tx.now,
      Sealed: seal(keyForWriting(server, KEY, any?.Sealed), variableKey(spec), JSON.stringify(Items)),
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
  const items = unseal(keyThatSealed(server, KEY, stored.Sealed), variableKey(stored), stored.Sealed);
  if (items !== undefined) return { ...metadataOf(stored), Items: JSON.parse(items) };
  throw new UserError(`The variable "${stored.Path}" cannot be decrypted.`, {
    code: 'failed',
    why: 'The key is the right one, so its record in the database was changed or damaged.',
    next: `Write it again with: ${commandFor(server.state, stored, 'var put', ['-force'], stored.Path, 'KEY=VALUE')}`,
  });
}
