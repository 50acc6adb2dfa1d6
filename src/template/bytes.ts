// Go's strings are bytes, and a template may decode a key store from Base64. So a byte that is no part of valid UTF-8
// is held in a string as a lone surrogate, from U+DC80 to U+DCFF, and turns back into that byte on the way out.

import { Buffer, isUtf8 } from 'node:buffer';

const STRAY_BASE = 0xdc00;
const STRAY_BYTES = /([\udc80-\udcff]+)/u;

export function bytesOf(text: string): Buffer {
  if (!STRAY_BYTES.test(text)) return Buffer.from(text);
  const bytes = Buffer.alloc(Buffer.byteLength(text));
  let length = 0;
  for (const [index, part] of text.split(STRAY_BYTES).entries()) {
    // Latin-1 keeps the low byte of each code unit.
    length += bytes.write(part, length, index % 2 ? 'latin1' : 'utf8');
  }
  return bytes.subarray(0, length);
}

export function textOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  for (let at = 0; at < bytes.length; ) {
    const first = bytes.readUInt8(at);
    const length = first < 0xc0 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    const isValid = length === 1 ? first < 0x80 : isUtf8(bytes.subarray(at, at + length));
    text += isValid ? bytes.toString('utf8', at, at + length) : String.fromCharCode(STRAY_BASE + first);
    at += isValid ? length : 1;
  }
  return text;
}

export const sliceBytes = (text: string, from: number, to?: number): string => textOf(bytesOf(text).subarray(from, to));

/** Go orders strings by their bytes, which differs from JavaScript's order only where surrogates take part. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  return /[\ud800-\udfff]/.test(a + b) ? Buffer.compare(bytesOf(a), bytesOf(b)) : a < b ? -1 : 1;
}
