// A plugin's words go into events, logs and answers of the API, and some plugins repeat the request in them.

import type { StringMap } from '../../../model/record.ts';
import type { VolumeCapability } from './messages.ts';

const LONGEST_WORDS = 1000;
const REDACTED = '[REDACTED]';
/** A shorter text, such as the flag `ro`, is hidden only where it stands alone. Inside a word it is chance. */
const SHORTEST_TELLTALE = 5;

export interface Confidences {
  readonly secrets?: StringMap | null;
  readonly volumeCapability?: VolumeCapability;
  readonly volumeCapabilities?: readonly VolumeCapability[];
}

/** Each secret and mount flag of a request. A flag may be a list, and a plugin may name only the value of `key=value`. */
export function confidencesIn({ secrets, volumeCapability, volumeCapabilities = [] }: Confidences): string[] {
  const flags = [volumeCapability, ...volumeCapabilities].flatMap((each) => each?.mount?.mountFlags ?? []);
  const options = [...flags, ...flags.flatMap((flag) => flag.split(','))];
  return [
    ...Object.values(secrets ?? {}),
    ...options,
    ...options.map((option) => option.slice(option.indexOf('=') + 1)),
  ];
}

/** One line of bounded length, with none of `confidences` in it. */
export function fitToShow(words: string, confidences: Iterable<string>): string {
  const hidden = new Uint8Array(words.length);
  for (const text of new Set([...confidences].flatMap(spellings))) {
    for (let at = words.indexOf(text); at >= 0; at = words.indexOf(text, at + 1)) {
      const end = at + text.length;
      const isInsideWord = /[a-z\d]/i.test(words.charAt(at - 1) + words.charAt(end));
      if (text.length >= SHORTEST_TELLTALE || !isInsideWord) hidden.fill(1, at, end);
    }
  }
  const line = words
    .replace(/./gs, (unit, at: number) => (!hidden[at] ? unit : hidden[at - 1] ? '' : REDACTED))
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return line.length > LONGEST_WORDS ? `${line.slice(0, LONGEST_WORDS)}…` : line;
}

/** As it is, line by line, and as it would be quoted in a string, in Go's JSON, in a URL or in base64. */
function spellings(text: string): string[] {
  const bytes = Buffer.from(text);
  const quoted = JSON.stringify(text).slice(1, -1);
  const asGoJson = quoted.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  const inUrl = encodeURIComponent(bytes.toString());
  const lines = text.split('\n').map((line) => line.trim());
  return [text, ...lines, quoted, asGoJson, inUrl, inUrl.replaceAll('%20', '+'), bytes.toString('base64')].filter(
    Boolean,
  );
}
