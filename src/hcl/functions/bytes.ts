import { isUtf8 } from 'node:buffer';
import { ValueError } from '../value-error.ts';

/** `subject` opens the complaint, as in "the decoded bytes". */
export function utf8Text(bytes: Uint8Array, subject: string): string {
  if (!isUtf8(bytes)) throw new ValueError(`${subject} are not valid UTF-8`);
  return Buffer.from(bytes).toString();
}

/** Padding is required, and line breaks are passed over. */
export function decodeBase64(text: string): Buffer {
  const compact = text.replace(/[\r\n]/g, '');
  if (compact.length % 4 !== 0 || /[^A-Za-z\d+/]/.test(compact.replace(/==?$/, ''))) {
    throw new ValueError('the text is not valid Base64');
  }
  return Buffer.from(compact, 'base64');
}
