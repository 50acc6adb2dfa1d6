import { createHash, createHmac } from 'node:crypto';
import { parseBool } from '../../base/words.ts';
import { bytesOf, textOf } from '../bytes.ts';
import { fail } from '../error.ts';
import { type JsonStyle, readJson, toJson } from '../format/json.ts';
import { toToml } from '../format/toml.ts';
import { readYaml, toYaml } from '../format/yaml.ts';
import { readFloat } from '../literals.ts';
import { Dict, int64, type Value } from '../value.ts';
import { any, type Context, data, type Functions, fn, type TemplateFunction, text } from './define.ts';

/** Reading YAML is slow beside all else that a template does. */
const STEPS_PER_YAML = 500;
const STEPS_PER_YAML_CHARACTER = 8;
const STEPS_PER_YAML_CHARACTER_WRITTEN = 1;
const STEPS_PER_DIGEST = 20;

export const encodeBase64 = (plain: string): string => bytesOf(plain).toString('base64');

export function decodeBase64(encoded: string, { budget }: Context): string {
  const digits = encoded.replace(/[\r\n]/g, '');
  if (digits.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(digits)) fail('the text is not valid Base64');
  budget.spend(digits.length / 4);
  return textOf(Buffer.from(digits, 'base64'));
}

const [SWAPPED, SWAPPED_FOR] = [Buffer.from('+/-_'), Buffer.from('-_+/')];
const SWAP_TABLE = Uint8Array.from({ length: 256 }, (_, byte) => SWAPPED_FOR[SWAPPED.indexOf(byte)] ?? byte);

/**
 * Between the two alphabets, so that each one's last two digits are invalid in the other.
 * It goes by bytes, since `replace` takes fifty for each match.
 */
const swapAlphabet = (digits: string): string => String(Buffer.from(digits).map((byte) => SWAP_TABLE[byte] ?? byte));

export const digest = (algorithm: string): TemplateFunction =>
  fn([text], (plain, { budget }) => {
    budget.spend(STEPS_PER_DIGEST);
    return createHash(algorithm).update(bytesOf(plain)).digest('hex');
  });

export const jsonWriter = (style: JsonStyle): TemplateFunction => fn([data], (value) => toJson(value, style));

export function decodeJson(written: string, { budget }: Context): Value | undefined {
  budget.spend(written.length / 2);
  return readJson(written);
}

export function readDecimal(written: string, wrap = int64): bigint | undefined {
  const integer = /^[+-]?\d{1,40}$/.test(written) ? BigInt(written) : undefined;
  return integer !== undefined && wrap(integer) === integer ? integer : undefined;
}

/** An empty string gives the type's zero. */
const parser = (
  expected: string,
  zero: () => Value,
  read: (written: string, context: Context) => Value | undefined,
): TemplateFunction =>
  fn([text], (written, context) => {
    const value = written === '' ? zero() : read(written, context);
    return value === undefined ? fail(`the text is not ${expected}`) : value;
  });

export const encodings: Functions = {
  base64Encode: fn([text], encodeBase64),
  base64Decode: fn([text], decodeBase64),
  base64URLEncode: fn([text], (plain) => swapAlphabet(encodeBase64(plain))),
  base64URLDecode: fn([text], (encoded, context) => decodeBase64(swapAlphabet(encoded), context)),
  md5sum: digest('md5'),
  sha256Hex: digest('sha256'),
  hmacSHA256Hex: fn([text, text], (message, key, { budget }) => {
    budget.spend(STEPS_PER_DIGEST);
    return createHmac('sha256', bytesOf(key)).update(bytesOf(message)).digest('hex');
  }),
  parseBool: parser('true or false', () => false, parseBool),
  parseFloat: parser('a number', () => 0, readFloat),
  parseInt: parser(
    'a 64-bit integer',
    () => 0n,
    (written) => readDecimal(written),
  ),
  parseUint: parser(
    'an unsigned 64-bit integer',
    () => 0n,
    (written) => readDecimal(written, (integer) => BigInt.asUintN(64, integer)),
  ),
  parseJSON: parser('valid JSON', () => new Dict(), decodeJson),
  parseYAML: parser(
    'valid YAML',
    () => new Dict(),
    (written, { budget }) => {
      budget.spend(STEPS_PER_YAML + written.length * STEPS_PER_YAML_CHARACTER);
      return readYaml(written);
    },
  ),
  toJSON: jsonWriter({}),
  toJSONPretty: jsonWriter({ isPretty: true }),
  toUnescapedJSON: jsonWriter({ keepsHtml: true }),
  toUnescapedJSONPretty: jsonWriter({ isPretty: true, keepsHtml: true }),
  toYAML: fn([any], (value, { budget }) => {
    // Each text is searched several times, escaped and folded.
    budget.spendOnWhole(value, STEPS_PER_YAML_CHARACTER_WRITTEN);
    return toYaml(value);
  }),
  toTOML: fn([data], toToml),
};
