import { UserError } from '../base/errors.ts';
import type { KeyName } from '../state/keyring.ts';
import { idOfKey, isSealingKey, newSealingKey, type Sealed } from '../state/sealing.ts';
import type { Server } from './server.ts';

/** The key that one kind of record shares, and the words for when it is amiss. */
export interface SealingKey {
  readonly name: KeyName;
  readonly noun: string;
  readonly guards: string;
  /** Follows "If it is lost,". */
  readonly ifLost: string;
}

/** `any` is something that the key has sealed. A key is made only while there is nothing of the kind. */
export function keyForWriting(server: Server, kind: SealingKey, any: Sealed | undefined): Buffer {
  if (any) return keyThatSealed(server, kind, any);
  const { keyring } = server.options;
  if (!keyring.get(kind.name)) keyring.add(kind.name, newSealingKey());
  const key = keyring.get(kind.name);
  if (key && isSealingKey(key)) return key;
  throw new UserError(`${keyring.placeOf(kind.name)} does not hold a key.`, {
    code: 'failed',
    next: `No ${kind.noun} depends on it. Remove it, and a new key is made.`,
  });
}

export function keyThatSealed({ options: { keyring } }: Server, kind: SealingKey, { KeyID }: Sealed): Buffer {
  const key = keyring.get(kind.name);
  if (key && idOfKey(key) === KeyID) return key;
  const fault = key ? 'is not the key that they were encrypted with' : 'is missing, and it held their key';
  throw new UserError(`${kind.guards} can be neither read nor written.`, {
    code: 'failed',
    why: `${keyring.placeOf(kind.name)} ${fault}.`,
    next: `Put the right file back. If it is lost, ${kind.ifLost}.`,
  });
}
