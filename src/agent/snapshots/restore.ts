// A restore is a folder in the home whose name says how far it has come. Each step can be repeated, and ends by renaming
// the folder. Until the first name the old state stands; from then on, whoever next holds the home's lock carries on.

import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, UserError } from '../../base/errors.ts';
import type { Home } from '../../model/cluster/home.ts';
import { namesIn } from '../../runtime/files.ts';
import { moveDurably } from '../../state/durable-files.ts';
import { sideFilesOf } from '../../state/soundness.ts';
import { witnessOf } from '../../state/witness.ts';
import { clearScratch } from './scratch.ts';

export interface Plan {
  /** The home that the snapshot was saved in. */
  readonly origin: string;
  /** Within the private folder. */
  readonly keptAs: string;
}

interface Step {
  readonly folder: string;
  readonly take: (home: Home, folder: string, plan: Plan) => unknown;
}

export const PLAN = 'plan.json';
export const ACCEPTED = 'restore-1-accepted';
/** Begins the name of a folder that keeps a replaced state. The time follows. */
export const REPLACED = 'replaced-';
const MOST_REPLACED = 5;
/** It is cleared away as any scratch folder is. */
const DONE = 'snapshot-scratch-restored';

const STEPS: readonly Step[] = [
  {
    folder: ACCEPTED,
    take: async (home, folder, { origin }) =>
      (await import('./fit-to-home.ts')).fitToHome(join(folder, basename(home.databaseFile)), home, origin),
  },
  {
    folder: 'restore-2-fitted',
    take: (home, _folder, { keptAs }) => moveState(home, home.privateFolder, join(home.privateFolder, keptAs)),
  },
  {
    folder: 'restore-3-cleared',
    take(home, folder, { keptAs }) {
      moveState(home, folder, home.privateFolder);
      pruneReplaced(home, keptAs);
    },
  },
];

/** Carries out a restore that was accepted, if there is one. The caller holds the lock, and has the database closed. */
export async function finishRestore(home: Home): Promise<void> {
  clearScratch(home.privateFolder);
  for (const [place, step] of STEPS.entries()) {
    const folder = join(home.privateFolder, step.folder);
    if (!existsSync(folder)) continue;
    try {
      await step.take(home, folder, JSON.parse(readFileSync(join(folder, PLAN), 'utf8')));
      moveDurably(folder, join(home.privateFolder, STEPS[place + 1]?.folder ?? DONE));
    } catch (cause) {
      throw new UserError(`Cannot finish restoring the snapshot in ${folder}.`, {
        code: 'failed',
        why: messageOf(cause),
        next: 'Nothing is lost. Once that is mended, carry on with: nomadish cluster up',
        cause,
      });
    }
    clearScratch(home.privateFolder);
  }
}

const stateFiles = ({ databaseFile, keysFolder, rehearsalNote }: Home): string[] => [
  databaseFile,
  ...sideFilesOf(databaseFile),
  witnessOf(databaseFile),
  keysFolder,
  rehearsalNote,
];

export const hasState = (home: Home): boolean => stateFiles(home).some((path) => existsSync(path));

function moveState(home: Home, from: string, to: string): void {
  for (const name of stateFiles(home).map((path) => basename(path))) {
    if (!existsSync(join(from, name))) continue;
    mkdirSync(to, { recursive: true, mode: 0o700 });
    moveDurably(join(from, name), join(to, name));
  }
}

/** `latest` stays whatever its name says, since the clock may have been set back. */
function pruneReplaced({ privateFolder }: Home, latest: string): void {
  const earlier = namesIn(privateFolder).filter((name) => name.startsWith(REPLACED) && name !== latest);
  for (const name of earlier.sort().slice(0, 1 - MOST_REPLACED)) rmSync(join(privateFolder, name), { recursive: true });
}
