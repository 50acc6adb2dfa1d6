import type { StringMap } from '../../../model/record.ts';
import { confidencesOf, hidingConfidences } from '../../../model/volumes/csi-confidences.ts';
import type { VolumeCapability } from './messages.ts';

const LONGEST_WORDS = 1000;

export interface Confidences {
  readonly secrets?: StringMap | null;
  readonly volumeCapability?: VolumeCapability;
  readonly volumeCapabilities?: readonly VolumeCapability[];
}

export const confidencesIn = ({ secrets, volumeCapability, volumeCapabilities = [] }: Confidences): string[] =>
  confidencesOf(
    secrets,
    [volumeCapability, ...volumeCapabilities].flatMap((each) => each?.mount?.mountFlags ?? []),
  );

/** One line of bounded length, with none of `confidences` in it. */
export function fitToShow(words: string, confidences: Iterable<string>): string {
  const line = hidingConfidences(words, confidences)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return line.length > LONGEST_WORDS ? `${line.slice(0, LONGEST_WORDS)}…` : line;
}
