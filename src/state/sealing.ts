import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypted text, as it is stored. */
export interface Sealed {
  /** Tells a wrong key from a damaged record. */
  readonly KeyID: string;
  /** The nonce, the ciphertext and the tag, in base64. */
  readonly Data: string;
}

export const newSealingKey = (): Buffer => randomBytes(KEY_BYTES);

export const isSealingKey = (key: Buffer): boolean => key.length === KEY_BYTES;

export const idOfKey = (key: Buffer): string => createHash('sha256').update(key).digest('hex').slice(0, 16);

/** It opens only for the same `owner`, so it cannot be moved to another record. */
export function seal(key: Buffer, owner: string, text: string): Sealed {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(owner));
  const data = Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  return { KeyID: idOfKey(key), Data: data.toString('base64') };
}

/** Undefined unless the key, the owner and every byte are those that it was sealed with. */
export function unseal(key: Buffer, owner: string, { Data }: Sealed): string | undefined {
  const data = Buffer.from(Data, 'base64');
  try {
    const decipher = createDecipheriv(CIPHER, key, data.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAAD(Buffer.from(owner)).setAuthTag(data.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(data.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
