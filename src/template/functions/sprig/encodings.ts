import { bytesOf, textOf } from '../../bytes.ts';
import { fail } from '../../error.ts';
import { bcryptLibrary } from '../../libraries.ts';
import { type Context, type Functions, fn, text } from '../define.ts';
import { decodeBase64, decodeJson, digest, encodeBase64, jsonWriter } from '../encodings.ts';
import { byCharacter } from '../strings.ts';

const BASE_32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';
const ADLER_MODULUS = 65_521;
const STEPS_PER_BCRYPT = 200_000;

/** Reads digits of `from` bits each as digits of `to` bits. Bits that are left over make a last digit, or none. */
function regroup(digits: Iterable<number>, from: number, to: number, keepsRest: boolean): number[] {
  const result: number[] = [];
  let [pending, bits] = [0, 0];
  for (const digit of digits) {
    pending = ((pending & ((1 << bits) - 1)) << from) | digit;
    for (bits += from; bits >= to; bits -= to) result.push((pending >> (bits - to)) & ((1 << to) - 1));
  }
  if (keepsRest && bits > 0) result.push((pending << (to - bits)) & ((1 << to) - 1));
  return result;
}

function encodeBase32(plain: string): string {
  const digits = regroup(bytesOf(plain), 8, 5, true).map((digit) => BASE_32[digit]);
  return digits.join('').padEnd(Math.ceil(digits.length / 8) * 8, '=');
}

function decodeBase32(encoded: string): string {
  if (encoded.length % 8 !== 0 || !/^[A-Z2-7]*={0,6}$/.test(encoded)) fail('the text is not valid Base32');
  const digits = [...encoded.replaceAll('=', '')].map((digit) => BASE_32.indexOf(digit));
  return textOf(Buffer.from(regroup(digits, 5, 8, false)));
}

function adler32(plain: string): string {
  let [low, high] = [1, 0];
  for (const byte of bytesOf(plain)) {
    low = (low + byte) % ADLER_MODULUS;
    high = (high + low) % ADLER_MODULUS;
  }
  return String(high * 2 ** 16 + low);
}

function bcrypt(password: string, { source, budget }: Context): string {
  budget.spend(STEPS_PER_BCRYPT);
  const { encodeBase64, hashSync } = bcryptLibrary();
  const salt = Array.from({ length: 16 }, () => Math.floor(source.random() * 256));
  return hashSync(password, `$2a$10$${encodeBase64(salt, salt.length)}`);
}

export const encodings: Functions = {
  b64enc: fn([text], encodeBase64),
  b64dec: fn([text], decodeBase64),
  b32enc: byCharacter(encodeBase32),
  b32dec: byCharacter(decodeBase32),
  sha1sum: digest('sha1'),
  sha256sum: digest('sha256'),
  sha512sum: digest('sha512'),
  adler32sum: byCharacter(adler32),
  bcrypt: fn([text], bcrypt),
  htpasswd: fn([text, text], (user, password, context) =>
    user.includes(':') ? fail('a user\'s name cannot have a ":"') : `${user}:${bcrypt(password, context)}`,
  ),
  toJson: jsonWriter({}),
  toPrettyJson: jsonWriter({ isPretty: true }),
  toRawJson: jsonWriter({ keepsHtml: true }),
  fromJson: fn([text], (written, context) => decodeJson(written, context) ?? null),
  mustFromJson: fn([text], (written, context) => {
    const value = decodeJson(written, context);
    return value === undefined ? fail('the text is not valid JSON') : value;
  }),
};
