import { UserError } from '../../base/errors.ts';
import { type VariableKey, type VariableSpec, variableKey } from '../../model/access/variable.ts';
import { canBeRenewed, complaintAboutLock, type LockTerms, lockInForce } from '../../model/access/variable-lock.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';
import { assertStorable, lockedOut, lockOn, metadataOf, putItems, type VariableOutcome } from './variables.ts';

/** As in Nomad, the items replace those that were there, even if there are none. `lockId` is for one who holds it already. */
export const acquireLock = (
  server: Server,
  spec: VariableSpec,
  terms: LockTerms,
  lockId: string,
): Promise<VariableOutcome> =>
  server.write('VariableUpserted', (tx) => {
    const complaint = complaintAboutLock(terms);
    if (complaint) throw new UserError(complaint, { code: 'invalid' });
    assertStorable(tx, spec, { mayBeEmpty: true });
    const held = lockOn(tx, spec, tx.now);
    if (held && held.ID !== lockId) return lockedOut(tx);
    return putItems(server, tx, spec, { ...(held ?? { ...terms, ID: tx.newId() }), RenewedAt: tx.now });
  });

export const renewLock = (server: Server, key: VariableKey, lockId: string): Promise<VariableOutcome> =>
  server.write('VariableUpserted', (tx) => {
    const { stored, held } = lockedVariable(tx, key);
    if (held.ID !== lockId) throw new UserError('attempting to modify locked variable', { code: 'conflict' });
    if (!canBeRenewed(held, tx.now)) throw new UserError('The lock was not renewed in time.', { code: 'conflict' });
    const lock = { ...held, RenewedAt: tx.now };
    const variable = metadataOf(tx.variables.put({ ...stored, Lock: lock }));
    return { isConflict: false, variable, lock, index: tx.index };
  });

export const releaseLock = (server: Server, key: VariableKey, lockId: string): Promise<VariableOutcome> =>
  server.write('VariableUpserted', (tx) => {
    const { stored, held } = lockedVariable(tx, key);
    if (held.ID !== lockId) return lockedOut(tx);
    const variable = metadataOf(tx.variables.put({ ...stored, Lock: undefined }));
    return { isConflict: false, variable, index: tx.index };
  });

function lockedVariable(tx: Transaction, key: VariableKey) {
  const stored = tx.variables.get(variableKey(key));
  if (!stored) throw new UserError("variable doesn't exist", { code: 'not-found' });
  const held = lockInForce(stored.Lock, tx.now);
  if (!held) throw new UserError("variable doesn't hold a lock", { code: 'conflict' });
  return { stored, held };
}
