import { sortedEntries } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import type { Nanos } from '../../base/time.ts';
import {
  complaintAboutVariable,
  type Variable,
  type VariableKey,
  type VariableMetadata,
  type VariableSpec,
  variableKey,
} from '../../model/access/variable.ts';
import { lockInForce, type VariableLock } from '../../model/access/variable-lock.ts';
import { UNSTORED } from '../../model/record.ts';
import { seal, unseal } from '../../state/sealing.ts';
import type { State, StoredVariable } from '../../state/tables.ts';
import { assertNamespaceExists, commandFor } from '../namespace-lookups.ts';
import { keyForWriting, keyThatSealed, type SealingKey } from '../sealing-keys.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';

const KEY: SealingKey = {
  name: 'variables',
  noun: 'variable',
  guards: 'The variables',
  ifLost: 'so are their items: purge each with "nomadish var purge" to start afresh',
};

/** What came of a write. If its check failed, `variable` is what is there instead. */
export interface VariableOutcome {
  readonly isConflict: boolean;
  /** A change to the lock alone gives no items. */
  readonly variable: Variable | VariableMetadata | undefined;
  /** Only for its holder. */
  readonly lock?: VariableLock | undefined;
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

export const lockOn = (state: State, key: VariableKey, now: Nanos): VariableLock | undefined =>
  lockInForce(state.variables.get(variableKey(key))?.Lock, now);

/**
 * With `checkIndex`, only if that is the variable's `ModifyIndex`. Zero stands for a variable that does not exist.
 * One that is locked takes its `lockId`.
 */
export const putVariable = (
  server: Server,
  spec: VariableSpec,
  checkIndex?: number,
  lockId?: string,
): Promise<VariableOutcome> =>
  server.write('VariableUpserted', (tx) => {
    assertStorable(tx, spec);
    const lock = lockOn(tx, spec, tx.now);
    if (lock && lock.ID !== lockId) return lockedOut(tx);
    const before = tx.variables.get(variableKey(spec));
    return passes(before, checkIndex) ? putItems(server, tx, spec, lock) : conflictWith(server, before);
  });

export function assertStorable(state: State, spec: VariableSpec, { mayBeEmpty = false } = {}): void {
  const why = complaintAboutVariable(spec, { mayBeEmpty });
  if (why) throw new UserError(`The variable "${spec.Path}" is not valid.`, { code: 'invalid', why });
  assertNamespaceExists(state, spec.Namespace, `The variable "${spec.Path}"`);
}

export function putItems(
  server: Server,
  tx: Transaction,
  spec: VariableSpec,
  lock: VariableLock | undefined,
): VariableOutcome {
  const Items = Object.fromEntries(sortedEntries(spec.Items));
  const [any] = tx.variables.find({}, { limit: 1 });
  const stored = tx.variables.put({
    Namespace: spec.Namespace,
    Path: spec.Path,
    ...UNSTORED,
    CreateTime: tx.variables.get(variableKey(spec))?.CreateTime ?? tx.now,
    ModifyTime: tx.now,
    Sealed: seal(keyForWriting(server, KEY, any?.Sealed), variableKey(spec), JSON.stringify(Items)),
    Lock: lock,
  });
  return { isConflict: false, variable: { ...metadataOf(stored), Items }, lock, index: tx.index };
}

/** It needs no key, so that variables whose key is lost can be cleared away. */
export const deleteVariable = (server: Server, key: VariableKey, checkIndex?: number): Promise<VariableOutcome> =>
  server.write('VariableDeleted', (tx) => {
    if (lockOn(tx, key, tx.now)) return lockedOut(tx);
    const before = tx.variables.get(variableKey(key));
    if (!passes(before, checkIndex)) return conflictWith(server, before);
    if (before) tx.variables.delete(before);
    return { isConflict: false, variable: undefined, index: before ? tx.index : tx.variables.index };
  });

/** As in Nomad, whoever is kept out by a lock is told nothing of the variable. */
export const lockedOut = ({ variables }: State): VariableOutcome => ({
  isConflict: true,
  variable: undefined,
  index: variables.index,
});

const passes = (stored: StoredVariable | undefined, checkIndex: number | undefined): boolean =>
  checkIndex === undefined || checkIndex === (stored?.ModifyIndex ?? 0);

const conflictWith = (server: Server, stored: StoredVariable | undefined): VariableOutcome => ({
  isConflict: true,
  variable: stored && decrypted(server, stored),
  index: stored?.ModifyIndex ?? server.state.variables.index,
});

export const metadataOf = ({ Sealed, Lock, ...metadata }: StoredVariable): VariableMetadata => metadata;

function decrypted(server: Server, stored: StoredVariable): Variable {
  const items = unseal(keyThatSealed(server, KEY, stored.Sealed), variableKey(stored), stored.Sealed);
  if (items !== undefined) return { ...metadataOf(stored), Items: JSON.parse(items) };
  throw new UserError(`The variable "${stored.Path}" cannot be decrypted.`, {
    code: 'failed',
    why: 'The key is the right one, so its record in the database was changed or damaged.',
    next: `Write it again with: ${commandFor(server.state, stored, 'var put', ['-force'], stored.Path, 'KEY=VALUE')}`,
  });
}
