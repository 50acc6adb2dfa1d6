// How the CLI comes to know that it works on a rehearsal.

import { readFileSync } from 'node:fs';
import { UserError } from '../../base/errors.ts';
import type { Home } from '../../model/cluster/home.ts';
import { decodeRehearsal, type Rehearsal } from '../../model/cluster/rehearsal.ts';
import { currentHome } from '../local/home.ts';

/** One process serves one command, whichever clients that makes. */
let noticed: Rehearsal | undefined;
let listener: ((rehearsal: Rehearsal) => void) | undefined;

/** The one that this process has met, if any. */
export const noticedRehearsal = (): Rehearsal | undefined => noticed;

/** Calls back once, when the first answer or home turns out to be a rehearsal's. It replaces any earlier listener. */
export function whenRehearsalIsNoticed(callback: typeof listener): void {
  listener = callback;
}

export function notice(rehearsal: Rehearsal | undefined): void {
  if (!rehearsal || noticed) return;
  noticed = rehearsal;
  listener?.(rehearsal);
}

/** It asks no agent. */
export function rehearsalIn(home: Home): Rehearsal | undefined {
  try {
    return decodeRehearsal(readFileSync(home.rehearsalNote, 'utf8'));
  } catch {
    return undefined;
  }
}

/** The one in a context's home, or else in NOMADISH_HOME. The default home never holds one. */
export const chosenRehearsal = (folder = process.env.NOMADISH_HOME): Rehearsal | undefined =>
  folder ? rehearsalIn(currentHome(folder)) : undefined;

/** The NOMAD_ADDR that served for the import is easily left set, and the drill would then hit the real cluster. */
export function assertNotLeavingRehearsal(address: string): void {
  const rehearsal = chosenRehearsal();
  if (!rehearsal || !URL.canParse(address)) return;
  const { protocol, hostname, origin, pathname } = new URL(address);
  const mayBeTheCopy =
    protocol === 'unix:'
      ? decodeURIComponent(pathname) === currentHome().socket
      : ['127.0.0.1', 'localhost', '[::1]'].includes(hostname) && portOf(origin) !== portOf(rehearsal.Source);
  if (mayBeTheCopy) return;
  throw new UserError(`NOMADISH_HOME names a rehearsal, but the command is aimed at ${address}. Nothing was sent.`, {
    code: 'conflict',
    next: 'For the rehearsal: unset NOMAD_ADDR NOMAD_TOKEN, or add -context local\nFor the real cluster: unset NOMADISH_HOME',
  });
}

const portOf = (address: string): string | undefined => (URL.canParse(address) ? new URL(address).port : undefined);
