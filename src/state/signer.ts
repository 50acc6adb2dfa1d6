// JSON Web Tokens, straight on node:crypto. The libraries verify asynchronously, and a caller must be known at once.

import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPair,
  type KeyObject,
  sign,
  verify,
} from 'node:crypto';
import { promisify } from 'node:util';
import { UserError } from '../base/errors.ts';
import type { Keyring } from './keyring.ts';

export const SIGNING_ALGORITHM = 'RS256';
const DIGEST = 'sha256';
const KEY_BITS = 2048;
const STORED_AS = { type: 'pkcs8', format: 'der' } as const;

export interface PublicKey {
  readonly use: 'sig';
  readonly kty: 'RSA';
  readonly kid: string;
  readonly alg: typeof SIGNING_ALGORITHM;
  readonly n: string;
  readonly e: string;
}

interface SigningKey {
  readonly secret: KeyObject;
  readonly published: PublicKey;
  /** The first part of every token that it signs. */
  readonly header: string;
}

const encoded = (value: object): string => Buffer.from(JSON.stringify(value)).toString('base64url');

/** Signs with the cluster's one key, which is made when first needed. Making and signing leave the thread free. */
export class Signer<Claims extends object> {
  readonly #keyring: Keyring;
  #key: SigningKey | undefined;
  #making: Promise<SigningKey> | undefined;

  constructor(keyring: Keyring) {
    this.#keyring = keyring;
  }

  async sign(claims: Claims): Promise<string> {
    const { header, secret } = await this.#ensureKey();
    const signed = `${header}.${encoded(claims)}`;
    const signature = await promisify(sign)(DIGEST, Buffer.from(signed), secret);
    return `${signed}.${signature.toString('base64url')}`;
  }

  /** Undefined unless this key signed exactly that text. The header is compared, so a token cannot choose how. */
  verify(token: string): Claims | undefined {
    const [header, payload = '', signature, ...more] = token.split('.');
    const key = signature === undefined || more.length > 0 ? undefined : this.#storedKey();
    if (!key || header !== key.header) return undefined;
    const bytes = Buffer.from(signature ?? '', 'base64url');
    const isOurs =
      bytes.toString('base64url') === signature &&
      verify(DIGEST, Buffer.from(`${header}.${payload}`), key.secret, bytes);
    return isOurs ? JSON.parse(Buffer.from(payload, 'base64url').toString()) : undefined;
  }

  /** It makes the key if need be, since whoever is to trust the tokens may ask before the first is signed. */
  async publicKey(): Promise<PublicKey> {
    return (await this.#ensureKey()).published;
  }

  async #ensureKey(): Promise<SigningKey> {
    const stored = this.#storedKey();
    if (stored) return stored;
    this.#making ??= this.#makeKey().finally(() => {
      this.#making = undefined;
    });
    return this.#making;
  }

  async #makeKey(): Promise<SigningKey> {
    const { privateKey } = await promisify(generateKeyPair)('rsa', { modulusLength: KEY_BITS });
    this.#keyring.add('identities', privateKey.export(STORED_AS));
    this.#key = signingKey(privateKey);
    return this.#key;
  }

  #storedKey(): SigningKey | undefined {
    const key = this.#key ? undefined : this.#keyring.get('identities');
    try {
      if (key) this.#key = signingKey(createPrivateKey({ key, ...STORED_AS }));
      return this.#key;
    } catch (cause) {
      throw new UserError(`${this.#keyring.placeOf('identities')} does not hold a key.`, {
        code: 'failed',
        next: 'Put the right file back. Or remove it: a new key is made, and allocations that have a token need replacing.',
        cause,
      });
    }
  }
}

function signingKey(secret: KeyObject): SigningKey {
  const { n = '', e = '' } = createPublicKey(secret).export({ format: 'jwk' });
  // Its thumbprint, as RFC 7638 has it.
  const kid = createHash(DIGEST)
    .update(JSON.stringify({ e, kty: 'RSA', n }))
    .digest('base64url');
  return {
    secret,
    published: { use: 'sig', kty: 'RSA', kid, alg: SIGNING_ALGORITHM, n, e },
    header: encoded({ alg: SIGNING_ALGORITHM, kid, typ: 'JWT' }),
  };
}
