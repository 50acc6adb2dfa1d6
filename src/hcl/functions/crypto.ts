import { constants, createHash, createPrivateKey, type KeyObject, privateDecrypt } from 'node:crypto';
import type { Host } from '../host.ts';
import { ValueError } from '../value-error.ts';
import { decodeBase64, utf8Text } from './bytes.ts';
import { type FunctionFamily, fixed, type HclFunction, variadic } from './define.ts';
import { bcryptLibrary } from './libraries.ts';
import { integer, string } from './parameters.ts';

const BCRYPT = { defaultCost: 10, minCost: 4, maxCost: 14, maxBytes: 72, saltBytes: 16, stepsPerRound: 50 };
const STEPS_PER_DECRYPTION = 10_000;

const UUID_NAMESPACES = new Map([
  ['dns', '6ba7b810-9dad-11d1-80b4-00c04fd430c8'],
  ['url', '6ba7b811-9dad-11d1-80b4-00c04fd430c8'],
  ['oid', '6ba7b812-9dad-11d1-80b4-00c04fd430c8'],
  ['x500', '6ba7b814-9dad-11d1-80b4-00c04fd430c8'],
]);

const hash = (algorithm: string): HclFunction =>
  fixed([string('str')], (text) => createHash(algorithm).update(text).digest('hex'));

export function cryptoFunctions(host: Host | undefined): FunctionFamily {
  const uuid = (): string => {
    if (!host) throw new ValueError('functions that need randomness are disabled here');
    return host.uuid();
  };
  return {
    bcrypt: {
      ...variadic([string('str')], integer('cost'), (text, costs) => bcrypt(text, costOf(costs), uuid() + uuid())),
      steps: ([, ...costs]) => 2 ** costOf(costs as number[]) * BCRYPT.stepsPerRound,
    },
    md5: hash('md5'),
    rsadecrypt: {
      ...fixed([string('ciphertext'), string('privatekey')], rsaDecrypt),
      steps: () => STEPS_PER_DECRYPTION,
    },
    sha1: hash('sha1'),
    sha256: hash('sha256'),
    sha512: hash('sha512'),
    uuidv4: fixed([], uuid),
    uuidv5: fixed([string('namespace'), string('name')], nameBasedUuid),
  };
}

function costOf([cost = 0, ...extra]: readonly number[]): number {
  if (extra.length > 0) throw new ValueError('it takes no more than two arguments');
  if (cost > BCRYPT.maxCost) throw new ValueError(`the cost may be ${BCRYPT.maxCost} at most`);
  return cost < BCRYPT.minCost ? BCRYPT.defaultCost : cost;
}

function bcrypt(text: string, cost: number, randomness: string): string {
  if (Buffer.byteLength(text) > BCRYPT.maxBytes)
    throw new ValueError(`the text is longer than ${BCRYPT.maxBytes} bytes`);
  const { encodeBase64, hashSync } = bcryptLibrary();
  const salt = encodeBase64(createHash('sha256').update(randomness).digest(), BCRYPT.saltBytes);
  return hashSync(text, `$2a$${String(cost).padStart(2, '0')}$${salt}`);
}

function nameBasedUuid(namespace: string, name: string): string {
  const written = (UUID_NAMESPACES.get(namespace) ?? namespace).replace(/^urn:uuid:|^\{(.*)\}$/i, '$1');
  if (!/^[\da-f]{8}(-?)(?:[\da-f]{4}\1){3}[\da-f]{12}$/i.test(written)) {
    throw new ValueError(`the namespace must be a UUID, or one of ${[...UUID_NAMESPACES.keys()].join(', ')}`);
  }
  const bytes = createHash('sha1').update(written.replaceAll('-', ''), 'hex').update(name).digest();
  // The version and the variant.
  bytes[6] = (bytes.readUInt8(6) & 0x0f) | 0x50;
  bytes[8] = (bytes.readUInt8(8) & 0x3f) | 0x80;
  return bytes.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** Node 20 will not remove PKCS #1 v1.5 padding, for fear of timing attacks. Whoever calls this holds the key already. */
function rsaDecrypt(ciphertext: string, pem: string): string {
  const block = decryptBlock(decodeBase64(ciphertext), privateKey(pem));
  const paddingEnd = block?.indexOf(0, 2) ?? -1;
  if (block?.readUInt16BE(0) !== 2 || paddingEnd < 10) throw new ValueError('the key does not decrypt this ciphertext');
  return utf8Text(block.subarray(paddingEnd + 1), 'the decrypted bytes');
}

function privateKey(pem: string): KeyObject {
  try {
    // Without a passphrase, OpenSSL may ask the terminal for one.
    return createPrivateKey({ key: pem, passphrase: '' });
  } catch {
    throw new ValueError('the key must be an RSA private key in PEM form, with no passphrase');
  }
}

function decryptBlock(ciphertext: Buffer, key: KeyObject): Buffer | undefined {
  try {
    return privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, ciphertext);
  } catch {
    return undefined;
  }
}
