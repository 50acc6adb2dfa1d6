import { Flags } from '@oclif/core';
import type { Tail } from '../../client/logs/logs.ts';

const DEFAULT_TAIL_LINES = 10;

export const tailFlags = {
  tail: Flags.boolean({ summary: `Start near the end: ${DEFAULT_TAIL_LINES} lines before it, or as -n or -c says` }),
  lines: Flags.integer({ char: 'n', min: 0, summary: 'Start this many lines before the end', exclusive: ['bytes'] }),
  bytes: Flags.integer({ char: 'c', min: 0, summary: 'Start this many bytes before the end' }),
};

export const tailLinesOf = ({ tail, lines }: { tail: boolean; lines?: number }): number | undefined =>
  lines ?? (tail ? DEFAULT_TAIL_LINES : undefined);

export function tailOf(flags: { tail: boolean; lines?: number; bytes?: number }): Tail | undefined {
  if (flags.bytes !== undefined) return { bytes: flags.bytes };
  const lines = tailLinesOf(flags);
  return lines === undefined ? undefined : { lines };
}
