import { constants } from 'node:os';
import { StartFailure } from './start-failure.ts';

/** A job file may have been written for another system. Unlike a command, it must spell out the `SIG`. */
export function knownSignal(written: string): NodeJS.Signals | undefined {
  const name = written.toUpperCase();
  return name in constants.signals ? (name as NodeJS.Signals) : undefined;
}

export function assertKnownSignal(setting: 'kill_signal' | 'change_signal', written: string): void {
  if (!knownSignal(written))
    throw new StartFailure('validation', `${setting} "${written}" is not a signal on this system`);
}

/** A `template`, an `identity` or a `vault` block. */
interface OnChange {
  readonly ChangeMode: string;
  readonly ChangeSignal: string;
}

/** Undefined unless the block asks for a signal. */
export const changeSignalOf = ({ ChangeMode, ChangeSignal }: OnChange): NodeJS.Signals | undefined =>
  ChangeMode === 'signal' ? knownSignal(ChangeSignal) : undefined;

export function assertChangeSignals(blocks: readonly OnChange[]): void {
  for (const { ChangeMode, ChangeSignal } of blocks)
    if (ChangeMode === 'signal') assertKnownSignal('change_signal', ChangeSignal);
}
