// A plugin's words go into events, logs and answers of the API, and some plugins repeat the request in them.

import { redacted } from '../../base/redaction.ts';
import type { StringMap } from '../record.ts';
import { REDACTED } from './csi-volume.ts';

/** Each secret and mount flag. A flag may be a list, and a plugin may name only the value of `key=value`. */
export function confidencesOf(secrets: StringMap | null | undefined, mountFlags: readonly string[]): string[] {
  const options = [...mountFlags, ...mountFlags.flatMap((flag) => flag.split(','))];
  const values = options.map((option) => option.slice(option.indexOf('=') + 1));
  return [...Object.values(secrets ?? {}), ...options, ...values];
}

export const hidingConfidences = (words: string, confidences: Iterable<string>): string =>
  redacted(words, confidences, { mark: REDACTED, short: 'alone' });
