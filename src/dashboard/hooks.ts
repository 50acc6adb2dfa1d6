import { useStdout } from 'ink';
import { useEffect, useState } from 'react';
import type { Clock } from '../base/clock.ts';
import type { Nanos } from '../base/time.ts';

export interface TerminalSize {
  readonly columns: number;
  readonly rows: number;
}

/** Some pseudo-terminals report no size. */
export const sizeOf = ({ columns, rows }: NodeJS.WriteStream): TerminalSize => ({
  columns: columns || 80,
  rows: rows || 24,
});

export function useTerminalSize(): TerminalSize {
  const { stdout } = useStdout();
  const [size, setSize] = useState(() => sizeOf(stdout));
  useEffect(() => {
    const measure = (): void => setSize(sizeOf(stdout));
    stdout.on('resize', measure);
    return () => void stdout.off('resize', measure);
  }, [stdout]);
  return size;
}

/** Renders again at this interval, for text that changes with time alone. */
export function useTick(clock: Clock, interval: Nanos): void {
  const [lastTick, setLastTick] = useState(() => clock.now());
  useEffect(() => clock.at(lastTick + interval, () => setLastTick(clock.now())), [clock, interval, lastTick]);
}
